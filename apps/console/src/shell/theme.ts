import {
  alpha,
  createTheme,
  darken,
  type CSSVariablesResolver,
  type MantineColorsTuple,
  type MantineThemeColors,
} from '@mantine/core';

export const theme = createTheme({
  fontFamily: "'Inter Variable', system-ui, sans-serif",
  primaryColor: 'indigo',
  primaryShade: 7,
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
  colors: {
    dark: [
      '#dde1e8',
      '#b9bfca',
      '#99a1af',
      '#6b7382',
      '#333945',
      '#2a2f39',
      '#22262e',
      '#1a1d24',
      '#13151a',
      '#0e1014',
    ],
  },
  headings: { fontWeight: '650', sizes: { h1: { fontSize: '1.5rem' }, h2: { fontSize: '0.95rem' } } },
  components: {
    Anchor: { defaultProps: { inherit: true } },
    Badge: { defaultProps: { variant: 'light', radius: 'sm', color: 'gray' } },
    Paper: { defaultProps: { withBorder: true } },
    Modal: { defaultProps: { closeButtonProps: { 'aria-label': 'Close' } } },
    Drawer: { defaultProps: { position: 'right', size: 'lg', closeButtonProps: { 'aria-label': 'Close' } } },
  },
});

/** Softer tints than the stock ones, for badges, alerts and diffs. */
function tints(
  colors: MantineThemeColors,
  percent: number,
  getText: (shades: MantineColorsTuple) => string,
): Record<string, string> {
  const variables = Object.entries(colors).flatMap(([name, shades]): [string, string][] => [
    [`--mantine-color-${name}-light`, alpha(shades[6], percent / 100)],
    [`--mantine-color-${name}-light-hover`, alpha(shades[6], (percent + 8) / 100)],
    [`--mantine-color-${name}-light-color`, getText(shades)],
  ]);
  return Object.fromEntries(variables);
}

export const cssVariables: CSSVariablesResolver = ({ colors }) => ({
  variables: {},
  light: {
    ...tints(colors, 12, (shades) => darken(shades[9], 0.27)),
    '--mantine-color-anchor': colors.indigo[8],
    '--canvas': '#f7f8fa',
    '--mantine-color-dimmed': '#667085',
    '--mantine-color-placeholder': '#7d8696',
  },
  dark: {
    ...tints(colors, 18, (shades) => shades[3]),
    '--canvas': 'var(--mantine-color-dark-8)',
    '--mantine-color-placeholder': '#838b9a',
  },
});
