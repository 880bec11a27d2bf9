import { ButtonGroup, IconButton } from "@chakra-ui/react";
import { Panel, useReactFlow } from "@xyflow/react";
import { memo, useRef } from "react";
import { FiDownload, FiMaximize, FiMinus, FiPlus } from "react-icons/fi";
import type { Size } from "../parts/useSize";
import { framing } from "./camera";
import { savePicture } from "./picture";

export const Controls = memo(({ screen, onSteer }: { screen: Size; onSteer: () => void }) => {
  const flow = useReactFlow();
  const group = useRef<HTMLDivElement>(null);
  const whole = () => flow.getNodesBounds(flow.getNodes());
  const showAll = () => flow.setViewport(framing(whole(), whole(), screen, 0));
  const save = () => savePicture(group.current?.closest(".react-flow") as HTMLElement, whole());
  const controls = [
    { label: "Zoom in", icon: <FiPlus />, run: () => flow.zoomIn().then(onSteer) },
    { label: "Zoom out", icon: <FiMinus />, run: () => flow.zoomOut().then(onSteer) },
    { label: "Fit the whole graph", icon: <FiMaximize />, run: () => showAll().then(onSteer) },
    { label: "Save as an image", icon: <FiDownload />, run: save },
  ];
  return (
    <Panel position="bottom-left" style={{ margin: 8 }}>
      <ButtonGroup
        ref={group}
        attached
        size="2xs"
        variant="outline"
        colorPalette="gray"
        bg="bg"
        borderRadius="sm"
      >
        {controls.map(({ label, icon, run }) => (
          <IconButton key={label} aria-label={label} title={label} onClick={run}>
            {icon}
          </IconButton>
        ))}
      </ButtonGroup>
    </Panel>
  );
});
