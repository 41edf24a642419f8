import { createTheme, type CSSVariablesResolver } from '@mantine/core';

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

export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: { '--canvas': '#f7f8fa', '--mantine-color-dimmed': '#667085' },
  dark: { '--canvas': 'var(--mantine-color-dark-8)' },
});
