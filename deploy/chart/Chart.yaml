apiVersion: v2
name: mcp-beaver
description: Serve exactly what a policy allows as MCP tools, from one server or from a fleet
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.25.0-0"
home: https://github.com/mcp-beaver/mcp-beaver
