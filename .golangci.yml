version: "2"

run:
  build-tags: [e2e]
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (net.Listener).Close
    misspell:
      # Tests of what a misspelt name is told.
      ignore-rules: [lenght, nmae]
    modernize:
      # In json/v2, omitempty does leave out a struct that encodes as {}.
      disable: [omitzero]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        proto:
          files: ["${base-path}/proto/**"]
          deny:
            - pkg: github.com/mcp-beaver/mcp-beaver
              desc: proto imports nothing of ours
        engine:
          files: ["${base-path}/engine/**"]
          deny:
            - pkg: github.com/mcp-beaver/mcp-beaver/dataplane
              desc: engine imports only proto
            - pkg: github.com/mcp-beaver/mcp-beaver/controlplane
              desc: engine imports only proto
            - pkg: github.com/mcp-beaver/mcp-beaver/cmd
              desc: engine imports only proto
            - pkg: go.etcd.io/bbolt
              desc: engine has no storage
        dataplane:
          files: ["${base-path}/dataplane/**"]
          deny:
            - pkg: github.com/mcp-beaver/mcp-beaver/controlplane
              desc: the planes meet only in proto
            - pkg: github.com/mcp-beaver/mcp-beaver/cmd
              desc: cmd is wiring only
            - pkg: go.etcd.io/bbolt
              desc: a worker writes nothing to disk
        worker-parses-no-source:
          files: ["${base-path}/dataplane/**", "!$test"]
          deny:
            - pkg: github.com/mcp-beaver/mcp-beaver/engine/compile
              desc: a worker receives compiled policy
            - pkg: github.com/mcp-beaver/mcp-beaver/engine/guardfile
              desc: a worker receives compiled policy
            - pkg: github.com/mcp-beaver/mcp-beaver/engine/manifest
              desc: a worker receives compiled policy
            - pkg: github.com/mcp-beaver/mcp-beaver/engine/openapi
              desc: a worker receives compiled policy
            - pkg: github.com/mcp-beaver/mcp-beaver/engine/kdl
              desc: a worker receives compiled policy
        embedding:
          files: ["${base-path}/*.go"]
          deny:
            - pkg: github.com/mcp-beaver/mcp-beaver/controlplane
              desc: a program that embeds a server takes on no storage
            - pkg: github.com/mcp-beaver/mcp-beaver/cmd
              desc: cmd is wiring only
        nothing-imports-embedding:
          files: ["${base-path}/engine/**", "${base-path}/dataplane/**", "${base-path}/controlplane/**"]
          deny:
            - pkg: github.com/mcp-beaver/mcp-beaver$
              desc: the root package is for other programs, and joins the compilers to a worker
        controlplane:
          files: ["${base-path}/controlplane/**"]
          deny:
            - pkg: github.com/mcp-beaver/mcp-beaver/dataplane
              desc: the planes meet only in proto
            - pkg: github.com/mcp-beaver/mcp-beaver/cmd
              desc: cmd is wiring only

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mcp-beaver/mcp-beaver]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
