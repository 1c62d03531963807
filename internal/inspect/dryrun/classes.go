package dryrun

import (
	"context"
	"errors"
	"slices"

	"gate.sh/controller/internal/inspect/manifest"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// JoinClasses gives each gate its class: that of the input, or else the world's.
func JoinClasses(ctx context.Context, gates []manifest.Gate, given []manifest.Class, world World, compiler evaluator.Compiler) error {
	classes := map[string]*evaluator.Class{}
	for _, class := range given {
		classes[class.GetName()] = class.Compiled
	}
	var errs []error
	for i := range gates {
		if !gates[i].Program.LacksClass() {
			continue
		}
		name := gates[i].Program.ClassName()
		if at := slices.IndexFunc(given, func(c manifest.Class) bool { return c.GetName() == name }); at >= 0 {
			gates[i].Warnings = append(gates[i].Warnings, given[at].Warnings...)
		}
		var found evaluator.Selection
		if classes[name] == nil {
			var err error
			found, err = selectOwn(ctx, world, evaluator.Read{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.GateClassKind), Name: name}, "")
			if err != nil {
				return err
			}
		}
		for _, o := range found.Objects {
			classes[name] = compiler.CompileClass([]byte(o.JSON()))
		}
		errs = append(errs, gates[i].Join(classes[name], found.Problem))
	}
	return errors.Join(errs...)
}
