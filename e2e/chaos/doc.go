// Package chaos runs real replicas under faults. TestChaos checks every status that they write
// against a model that shares no code with the controller, and BenchmarkFailover times handovers.
// docs/contributing/chaos.md states the rules.
package chaos
