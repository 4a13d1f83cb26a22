# What these tests need. scripts/test sources this, after scripts/setup.sh.
# shellcheck shell=bash
need_chromium
need_npm widgets \
    esbuild@0.28.2 react@19.3.1 react-dom@19.3.1 dayjs@1.11.23 \
    @mui/material@9.6.0 @mui/x-date-pickers@9.19.0 @emotion/react@11.14.0 @emotion/styled@11.14.1 \
    antd@6.7.5 radix-ui@1.10.1 @shoelace-style/shoelace@2.20.1 ag-grid-community@36.3.0 \
    monaco-editor@0.58.0 codemirror@6.0.2 quill@2.0.3 leaflet@1.9.4 @xterm/xterm@6.0.0 \
    flatpickr@4.6.13
