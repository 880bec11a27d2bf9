import { defineConfig, esmExternalRequirePlugin } from "vite";

// Airflow puts these on `globalThis` before it loads a plugin.
const hostModules = {
  react: "React",
  "react-dom": "ReactDOM",
  "react/jsx-runtime": "ReactJSXRuntime",
  "react-router-dom": "ReactRouterDOM",
  "@chakra-ui/react": "ChakraUI",
};

export default defineConfig(({ command }) => ({
  define: command === "build" ? { "process.env.NODE_ENV": '"production"' } : {},
  build: {
    outDir: "../static",
    emptyOutDir: false,
    license: { fileName: "lineal.licenses.md" },
    lib: { entry: "src/main.tsx", formats: ["iife"], name: "Lineal", fileName: () => "lineal.js" },
    rolldownOptions: {
      plugins: [esmExternalRequirePlugin({ external: Object.keys(hostModules) })],
      checks: { moduleLevelDirective: false },
      output: { globals: hostModules },
    },
  },
}));
