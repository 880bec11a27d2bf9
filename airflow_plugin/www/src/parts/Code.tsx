// biome-ignore-all lint/suspicious/noArrayIndexKey: lines and words have only their position
import { Box } from "@chakra-ui/react";
import { Highlight, type PrismTheme } from "prism-react-renderer";

const coloured = (palette: string, ...types: string[]) => ({
  types,
  style: { color: `var(--chakra-colors-${palette})` },
});

const theme: PrismTheme = {
  plain: {},
  styles: [
    coloured("fg-info", "keyword", "boolean"),
    coloured("green-fg", "string", "triple-quoted-string"),
    coloured("purple-fg", "function", "decorator", "number"),
    coloured("fg-muted", "comment"),
  ],
};

// Colouring makes an element of every word, which generated SQL has too many of.
const LONGEST_COLOURED = 30_000;

const DIFF_COLOURS: Record<string, string> = { "+": "green.subtle", "-": "red.subtle" };

function DiffLines({ text }: { text: string }) {
  // The lines that name the two sides repeat what stands above the diff.
  return text
    .replace(/^--- .*\n\+\+\+ .*\n/, "")
    .split("\n")
    .map((line, row) => (
      <Box
        key={row}
        bg={DIFF_COLOURS[line.charAt(0)]}
        whiteSpace="pre-wrap"
        overflowWrap="anywhere"
        paddingLeft="2ch"
        textIndent="-2ch"
      >
        {line}
      </Box>
    ));
}

export function Code({ text, language }: { text: string; language: string }) {
  const code = text.replace(/^\s*\n/, "").trimEnd();
  return (
    <pre
      className="lineal-code"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
      tabIndex={0}
      style={{ whiteSpace: code.includes("\n") ? "pre" : "pre-wrap" }}
    >
      {language === "diff" ? (
        <DiffLines text={code} />
      ) : code.length > LONGEST_COLOURED ? (
        code
      ) : (
        <Highlight code={code} language={language} theme={theme}>
          {({ tokens, getTokenProps }) => (
            <>
              {tokens.map((line, row) => (
                <div key={row}>
                  {line.map((token, at) => (
                    <span key={at} {...getTokenProps({ token })} />
                  ))}
                </div>
              ))}
            </>
          )}
        </Highlight>
      )}
    </pre>
  );
}
