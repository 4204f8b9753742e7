mcp:
  things: {pushed: things, gated: false, max_result_bytes: 67108864}
