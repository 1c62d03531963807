package plugin

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/internal/inspect/grants"
)

// grantLabel lets kubectl apply -l leave the sensitive grants out.
const grantLabel = "gate.sh/grant"

func newGrants(config *genericclioptions.ConfigFlags) *cobra.Command {
	var all bool
	var tenancy string
	cmd := &cobra.Command{
		Use:   "grants [-A] [--tenancy MODE]",
		Short: "Print the Roles and RoleBindings that Gates need and lack",
		Long: `Print the least Roles and RoleBindings that Gates need and lack, as manifests. It changes nothing.

Read them before you apply them: whoever can write a Gate can ask for any object, a Secret too.
Grants for Secrets, or for more than a status in another namespace, get a warning and the
label ` + grantLabel + `=sensitive. The others have ` + grantLabel + `=routine.`,
		Example: `  kubectl gate grants -A > grants.yaml
  kubectl apply -f grants.yaml -l ` + grantLabel + `=routine`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			mode := access.Mode(tenancy)
			if !slices.Contains([]access.Mode{access.Guarded, access.Strict, access.Open}, mode) {
				return fmt.Errorf("--tenancy is %q, and must be guarded, strict or open", tenancy)
			}
			c, err := connect(config)
			if err != nil {
				return err
			}
			if all {
				c.namespace = ""
			}
			survey, err := grants.Find(cmd.Context(), c.config, c.namespace, mode)
			if err != nil {
				return err
			}
			warnOfGrants(cmd.ErrOrStderr(), survey)
			return printGrants(cmd.OutOrStdout(), survey.Lacking)
		},
	}
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "Take the Gates of all namespaces")
	cmd.Flags().StringVar(&tenancy, "tenancy", string(access.Guarded), "The controller's flag of this name: guarded, strict or open")
	return cmd
}

func warnOfGrants(w io.Writer, survey grants.Survey) {
	for _, text := range survey.Warnings {
		fmt.Fprintln(w, "warning:", safeLine(text))
	}
	for _, grant := range survey.Lacking {
		for _, gate := range grant.SensitiveFor {
			fmt.Fprintln(w, "warning:", safeLine(fmt.Sprintf("Gate %s asks for a sensitive read, to %s: check that its team may have that", gate, grant.Need)))
		}
	}
	if len(survey.Lacking) == 0 {
		note(w, "there is nothing to grant")
	} else {
		note(w, "a grant lets every Gate of its namespace read the whole objects and publish them, so read the %d grant(s) before you apply them", len(survey.Lacking))
	}
}

// printGrants writes all or nothing, since half a role could be valid and allow more.
func printGrants(w io.Writer, lacking []grants.Grant) error {
	var out bytes.Buffer
	for _, grant := range lacking {
		fmt.Fprintf(&out, "---\n# %s\n", safeLine(fmt.Sprintf("Lets the Gates of %s %s. Needed by:", grant.Tenant(), grant.Need)))
		for _, gate := range grant.Gates {
			remark := ""
			if slices.Contains(grant.SensitiveFor, gate) {
				remark = " (sensitive)"
			}
			fmt.Fprintf(&out, "#   Gate %s%s\n", safeLine(gate), remark)
		}
		class := "routine"
		if len(grant.SensitiveFor) == len(grant.Gates) {
			class = "sensitive"
		}
		role, binding := grant.Manifests(map[string]string{grantLabel: class})
		if err := printStructured(&out, "yaml", role); err != nil {
			return err
		}
		out.WriteString("---\n")
		if err := printStructured(&out, "yaml", binding); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, strings.TrimPrefix(out.String(), "---\n"))
	return err
}
