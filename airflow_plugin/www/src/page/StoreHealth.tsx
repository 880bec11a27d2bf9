import { Alert } from "@chakra-ui/react";
import { Loaded } from "../parts/Notice";
import { Prose } from "../parts/Prose";
import { Remark } from "../parts/Remark";
import { type Result, useQuestion } from "../parts/useQuestion";

const STORES = {
  sqlite: "a SQLite file",
  postgresql: "a PostgreSQL database",
  airflow: "Airflow's own PostgreSQL database",
};

function Health({ status, store, remedies, undelivered, undelivered_tasks: tasks }: Result<"Health">) {
  const kept = `Lineage is kept in ${STORES[store]}.`;
  if (status === "ok") return <Remark>{kept} It is up to date.</Remark>;
  return (
    <Alert.Root status="warning" size="sm" fontSize="sm">
      <Alert.Indicator />
      <Alert.Content overflowWrap="anywhere">
        <Alert.Title fontWeight="semibold">Lineal needs attention</Alert.Title>
        {remedies.map((remedy) => (
          <p key={remedy}>
            <Prose text={remedy} />
          </p>
        ))}
        {tasks.length > 0 && (
          <p>
            Nothing came from {tasks.join(", ")}
            {undelivered > tasks.length && ` and ${undelivered - tasks.length} more`}.
          </p>
        )}
        <p>{kept}</p>
      </Alert.Content>
    </Alert.Root>
  );
}

export function StoreHealth() {
  return <Loaded query={useQuestion("health", undefined)}>{(health) => <Health {...health} />}</Loaded>;
}
