import type { ReactNode } from "react";

export const Remark = ({ children }: { children: ReactNode }) => <p className="lineal-remark">{children}</p>;
