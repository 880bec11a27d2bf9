import { Text } from "@chakra-ui/react";
import { Loaded } from "../parts/Notice";
import { useQuestion } from "../parts/useQuestion";
import { Topic } from "./Topic";

const STORES = {
  sqlite: "a SQLite file",
  postgresql: "a PostgreSQL database",
  airflow: "Airflow's own PostgreSQL database",
};

export function StoreHealth() {
  return (
    <Loaded query={useQuestion("health", undefined)}>
      {({ status, store, remedies }) => (
        <Topic
          title={status === "ok" ? "The store is up to date" : "The store needs attention"}
          advice={`Lineage is kept in ${STORES[store]}.`}
        >
          {remedies.map((remedy) => (
            <Text key={remedy}>{remedy}</Text>
          ))}
        </Topic>
      )}
    </Loaded>
  );
}
