version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gochecksumtype
    - gocritic
    - misspell
    - nilerr
    - nilnil
    - nolintlint
    - revive
    - unconvert
    - unparam
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: false
      ignore-types: ^reflect\.Kind$
    gochecksumtype:
      default-signifies-exhaustive: false
      include-shared-interfaces: true
    # Who may import whom. docs/architecture.md says what each package is for.
    depguard:
      rules:
        unsafe:
          files: [$all, "!**/internal/{mem,plan,steps,generated,engine,delta,migrate,bind}/*"]
          deny: [{pkg: unsafe, desc: only the packages that run plans use it}]
        descriptions:
          files: ["**/internal/{fault,wire,quant,desc,parts,gen}/**", "!$test"]
          deny: [{pkg: reflect, desc: a description knows nothing of Go's memory}]
        serializer:
          files: ["${config-path}/*.go", "**/internal/{fault,wire,quant,desc,parts,schema,mem,plan,steps,generated,engine,delta,migrate,bind,frame}/*", "**/pkrt/*", "!$test"]
          deny:
            - {pkg: net, desc: who imports only pk builds no networking code}
            - {pkg: github.com/pkwire/pk/pipe, desc: pipes are optional}
        public:
          files: [$all, "!**/internal/**", "!$test"]
          deny:
            - {pkg: github.com/pkwire/pk/internal/mem, desc: go through bind}
            - {pkg: github.com/pkwire/pk/internal/plan, desc: go through bind}
            - {pkg: github.com/pkwire/pk/internal/steps, desc: go through bind}
        fault:
          files: ["**/internal/fault/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
        wire:
          files: ["**/internal/wire/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
        quant:
          files: ["**/internal/quant/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/wire
            - github.com/x448/float16
        desc:
          files: ["**/internal/desc/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/quant
            - github.com/pkwire/pk/internal/wire
        parts:
          files: ["**/internal/parts/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/desc
        gen:
          files: ["**/internal/gen/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/desc
            - github.com/pkwire/pk/internal/gen
            - github.com/pkwire/pk/internal/parts
            - github.com/pkwire/pk/internal/quant
            - github.com/pkwire/pk/internal/wire
        schema:
          files: ["**/internal/schema/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/desc
            - github.com/pkwire/pk/internal/fault
            - github.com/pkwire/pk/internal/quant
            - github.com/pkwire/pk/internal/wire
        mem:
          files: ["**/internal/mem/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
        plan:
          files: ["**/internal/plan/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/desc
            - github.com/pkwire/pk/internal/fault
            - github.com/pkwire/pk/internal/mem
            - github.com/pkwire/pk/internal/quant
            - github.com/pkwire/pk/internal/wire
        steps:
          files: ["**/internal/steps/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/desc
            - github.com/pkwire/pk/internal/engine
            - github.com/pkwire/pk/internal/fault
            - github.com/pkwire/pk/internal/mem
            - github.com/pkwire/pk/internal/plan
            - github.com/pkwire/pk/internal/quant
            - github.com/pkwire/pk/internal/wire
        generated:
          files: ["**/internal/generated/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/desc
            - github.com/pkwire/pk/internal/engine
            - github.com/pkwire/pk/internal/mem
            - github.com/pkwire/pk/internal/plan
            - github.com/pkwire/pk/internal/quant
            - github.com/pkwire/pk/internal/wire
        engine:
          files: ["**/internal/engine/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/desc
            - github.com/pkwire/pk/internal/fault
            - github.com/pkwire/pk/internal/mem
            - github.com/pkwire/pk/internal/plan
            - github.com/pkwire/pk/internal/quant
            - github.com/pkwire/pk/internal/wire
        delta:
          files: ["**/internal/delta/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/desc
            - github.com/pkwire/pk/internal/engine
            - github.com/pkwire/pk/internal/fault
            - github.com/pkwire/pk/internal/mem
            - github.com/pkwire/pk/internal/parts
            - github.com/pkwire/pk/internal/plan
            - github.com/pkwire/pk/internal/quant
            - github.com/pkwire/pk/internal/wire
        migrate:
          files: ["**/internal/migrate/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/desc
            - github.com/pkwire/pk/internal/fault
            - github.com/pkwire/pk/internal/mem
            - github.com/pkwire/pk/internal/plan
        bind:
          files: ["**/internal/bind/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/delta
            - github.com/pkwire/pk/internal/desc
            - github.com/pkwire/pk/internal/engine
            - github.com/pkwire/pk/internal/fault
            - github.com/pkwire/pk/internal/generated
            - github.com/pkwire/pk/internal/mem
            - github.com/pkwire/pk/internal/migrate
            - github.com/pkwire/pk/internal/plan
            - github.com/pkwire/pk/internal/schema
            - github.com/pkwire/pk/internal/steps
            - github.com/pkwire/pk/internal/wire
        protocol:
          files: ["**/internal/protocol/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/bind
            - github.com/pkwire/pk/internal/desc
            - github.com/pkwire/pk/internal/engine
            - github.com/pkwire/pk/internal/fault
        frame:
          files: ["**/internal/frame/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/fault
        session:
          files: ["**/internal/session/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/pkwire/pk/internal/datagram
            - github.com/pkwire/pk/internal/fault
            - github.com/pkwire/pk/internal/frame
            - golang.org/x/time/rate
        datagram:
          files: ["**/internal/datagram/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
        udp:
          files: ["**/internal/udp/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
    misspell:
      ignore-rules: [defualt] # the tests of tag errors misspell it on purpose
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: unused-parameter
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    rules:
      - path: bench/matrix/ # each group of its types has one comment
        linters: [revive]
        text: "^exported:"

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
