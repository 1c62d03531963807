version: "2"

run:
  allow-serial-runners: true
  build-tags: [browser, flux, integrations]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - nolintlint
    - unconvert
  settings:
    # The direction of imports. In lax mode, the longest match decides, and what matches neither list is allowed.
    depguard:
      rules:
        controller:
          files: ["**/internal/controller/**"]
          list-mode: lax
          allow: [gate.sh/controller/internal/evidence/budget]
          deny:
            - {pkg: gate.sh/controller/internal/evidence/, desc: "the controller knows the contract, and no kind of evidence"}
            - {pkg: gate.sh/controller/internal/plugin, desc: the controller does not depend on the plugin}
        controller-and-actions:
          files: ["**/internal/controller/**", "!$test"]
          deny:
            - {pkg: gate.sh/controller/internal/actions/, desc: "the controller knows the contract, and no action"}
        actions:
          files: ["**/internal/actions/**", "!$test"]
          deny:
            - {pkg: gate.sh/controller/internal/controller, desc: an action knows the controller only by the contract}
        gate:
          files: ["**/internal/gate/**", "!$test"]
          list-mode: lax
          allow: [gate.sh/controller/internal/evidence/budget, gate.sh/controller/internal/evidence$, gate.sh/controller/internal/rules/value]
          deny:
            - {pkg: gate.sh/controller/internal, desc: "a step knows the evidence contract, budgets and pkg"}
        evidence:
          files: ["**/internal/evidence/**", "!$test"]
          list-mode: lax
          allow: [gate.sh/controller/internal/evidence, gate.sh/controller/internal/rules, gate.sh/controller/internal/version]
          deny:
            - {pkg: gate.sh/controller/internal, desc: a source knows nothing of who uses it}
            - {pkg: gate.sh/controller/pkg/status, desc: a source decides no status}
        pkg:
          files: ["**/pkg/**", "!$test"]
          list-mode: lax
          allow: [gate.sh/controller/internal/rules]
          deny:
            - {pkg: gate.sh/controller/internal, desc: pkg uses nothing of internal but the rule languages}
        earlier-stages:
          files: ["**/pkg/informers/**", "**/pkg/index/**", "**/pkg/queue/**", "!$test"]
          list-mode: lax
          allow: [gate.sh/controller/pkg/index, gate.sh/controller/pkg/object]
          deny:
            - {pkg: gate.sh/controller, desc: these stages know objects and keys alone}
        rules:
          files: ["**/internal/rules/**", "!$test"]
          list-mode: lax
          allow: [gate.sh/controller/internal/rules, gate.sh/controller/internal/text/yamlfile, gate.sh/controller/pkg/apis, gate.sh/controller/pkg/times, gate.sh/controller/pkg/truth]
          deny:
            - {pkg: gate.sh/controller, desc: the rule languages lie below the evaluator}
        no-io:
          files: ["**/internal/gate/**", "**/internal/rules/**", "**/pkg/evaluator/**", "**/pkg/status/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: deciding does no I/O}
            - {pkg: gate.sh/controller/pkg/informers, desc: deciding does no I/O}
        product:
          files: ["**/cmd/**", "**/internal/**", "**/pkg/**", "!**/internal/testing/**", "!$test"]
          deny:
            - {pkg: gate.sh/controller/internal/testing, desc: that is for tests}
            - {pkg: gate.sh/controller/e2e, desc: that is for tests}
    staticcheck:
      dot-import-whitelist: [gate.sh/controller/e2e/harness]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
