version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - nilerr
    - unconvert
    - unparam
    - wastedassign
  settings:
    # The layers of docs/architecture.md. Each rule lists all that a layer's packages may import from this module.
    depguard:
      rules:
        arithmetic:
          list-mode: lax
          files: ["**/model/expr/*.go", "**/model/frame/*.go", "**/vb/simd/*.go", "**/vb/tile/*.go", "**/internal/simd/**", "**/internal/tile/**", "**/internal/band/*.go", "**/internal/decompose/*.go", "!$test"]
          deny: [{pkg: example.com/ensemble, desc: it lies in a higher layer}, {pkg: github.com/parquet-go, desc: a file format}, {pkg: github.com/xuri, desc: a file format}]
          allow:
            - example.com/ensemble/model/expr
            - example.com/ensemble/vb/simd
            - example.com/ensemble/vb/tile
            - example.com/ensemble/internal/memory
            - example.com/ensemble/internal/parallel
            - example.com/ensemble/internal/simd
            - example.com/ensemble/internal/tile
        graphs:
          list-mode: lax
          files: ["**/model/*.go", "**/nodes/*.go", "**/internal/timeaxis/*.go", "**/internal/newrows/*.go", "!$test"]
          deny: [{pkg: example.com/ensemble, desc: it lies in a higher layer}, {pkg: github.com/parquet-go, desc: a file format}, {pkg: github.com/xuri, desc: a file format}]
          allow:
            - example.com/ensemble/model$
            - example.com/ensemble/model/expr
            - example.com/ensemble/model/frame
            - example.com/ensemble/internal/decompose
            - example.com/ensemble/internal/timeaxis
        engine:
          list-mode: lax
          files: ["**/internal/engine/*.go", "**/internal/posterior/*.go", "**/internal/sampling/*.go", "!$test"]
          deny: [{pkg: example.com/ensemble, desc: it lies in a higher layer}]
          allow:
            - example.com/ensemble/model$
            - example.com/ensemble/model/expr
            - example.com/ensemble/model/frame
            - example.com/ensemble/model/table
            - example.com/ensemble/internal/atomicfile
            - example.com/ensemble/internal/band
            - example.com/ensemble/internal/memory
            - example.com/ensemble/internal/parallel
            - example.com/ensemble/internal/posterior
            - example.com/ensemble/internal/sampling
            - example.com/ensemble/internal/simd
            - example.com/ensemble/internal/tile
        fits:
          list-mode: lax
          files: ["**/vb/*.go", "**/vb/infer/*.go", "**/vb/forecast/*.go", "**/internal/fits/*.go", "!$test"]
          deny: [{pkg: example.com/ensemble, desc: it lies in a higher layer}]
          allow:
            - example.com/ensemble/model$
            - example.com/ensemble/model/expr
            - example.com/ensemble/model/frame
            - example.com/ensemble/model/table
            - example.com/ensemble/model/zarr
            - example.com/ensemble/models/separate
            - example.com/ensemble/internal
            - example.com/ensemble/vb
        models:
          list-mode: lax
          files: ["**/models/*.go", "!$test"]
          deny: [{pkg: example.com/ensemble, desc: it lies in a higher layer}]
          allow:
            - example.com/ensemble/model$
            - example.com/ensemble/model/expr
            - example.com/ensemble/model/frame
            - example.com/ensemble/model/table
            - example.com/ensemble/nodes$
            - example.com/ensemble/internal
            - example.com/ensemble/vb
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
