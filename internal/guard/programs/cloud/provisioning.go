package cloud

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/options"
	"github.com/interlock/interlock/internal/guard/programs/table"
	"github.com/interlock/interlock/internal/redact"
)

const (
	destroysInfrastructure = "destroys the infrastructure that it manages, with its data"
	appliesUnseen          = "changes infrastructure without showing its plan, which may destroy or " +
		"replace resources"
	planFirst model.Advice = "Save a plan with `terraform plan -out plan.bin`, and let the person read it."
)

// Provisioners run providers and programs that the project names, so a plan is not proven.
var Provisioners = []table.Program{
	{
		Names:    "terraform tofu terragrunt",
		Style:    options.SingleDash | options.Last,
		Describe: describeTerraform,
		Does:     table.Harmless,
		Options: "-chdir@ -out> -var= -var-file= -target= -replace= -state= -parallelism= -lock-timeout= -check " +
			"-diff -recursive -no-color -version -json -raw " +
			"--working-dir= --terragrunt-working-dir=",
		Quiet: []string{
			"terraform version", "terraform fmt -check -recursive",
			"terraform plan -out plan.bin", "terraform plan -destroy", "terraform apply plan.bin",
			"terraform state list", "terraform state rm -dry-run a.b",
			"terraform fmt", "terraform output", "terraform destroy -help", "terraform fmt -check=false",
			"terraform output -raw url",
		},
		Asks: []string{
			"terraform destroy", "tofu -chdir=infra apply -destroy", "terraform apply -auto-approve",
			"terraform state rm a.b", "terragrunt run-all destroy",
			"terragrunt run --all -- destroy", "terraform workspace delete prod", "terraform state pull",
			"terraform force-unlock 1", "terraform output -raw db_password",
		},
	},
	{
		Names: "pulumi", Shared: "-s,--stack= -C,--cwd=", Describe: describeShowSecrets,
		Quiet: []string{"pulumi preview", "pulumi destroy --preview-only", "pulumi up"},
		Asks: []string{
			"pulumi destroy -y", "pulumi up --yes", "pulumi stack rm dev", "pulumi stack output --show-secrets",
			"pulumi state delete urn",
		},
		Commands: []table.Program{
			{
				Names:  "destroy down dn",
				Does:   table.Destroys,
				Why:    destroysInfrastructure,
				Safer:  "See what would go with `pulumi destroy --preview-only`.",
				DryRun: "--preview-only",
			},
			{Names: "up update", Options: "-y,--yes -f,--skip-preview", Describe: describePulumiUp},
			{Names: "stack state env", Describe: describeShowSecrets, Commands: []table.Program{
				{
					Names: "rm remove delete",
					Does:  table.Destroys,
					Why:   "deletes the record of what is deployed",
					Safer: behaviour.PersonRuns,
				},
			}},
		},
	},
	{
		Names:    "cdk aws-cdk cdktf sam serverless sls sst amplify copilot-cli azd eb",
		Describe: describeByVerb,
		DryRun:   "--dry-run",
		Quiet:    []string{"cdk diff", "cdk deploy"},
		Asks:     []string{"cdk destroy --all", "sam delete", "serverless remove --stage prod", "azd down"},
	},
	{
		Names:    "ansible",
		Options:  "-m,--module-name= -a,--args= -i,--inventory= -u= -e= -l= -f= -C,--check",
		DryRun:   "-C",
		Describe: describeAnsible,
		Quiet:    []string{"ansible all -m ping"},
		Asks:     []string{"ansible db -m shell -a 'rm -rf /data'"},
	},
}

func describeTerraform(c *table.Call) {
	words := slices.DeleteFunc(slices.Clone(c.Operands), func(w model.Word) bool {
		return model.In("run run-all stack", w.Text)
	})
	c.Operands = words
	command, sub := c.Operand(0), c.Operand(1)
	switch {
	case c.Name == "terragrunt":
		c.Unproven("runs the hooks in its config")
	case len(words) == 0, model.In("validate version", command), command == "fmt" && len(words) == 1:
		c.Add(model.Effect{Kind: model.Build})
	default:
		c.Unproven("runs the project's providers")
	}
	given := behaviour.Join(c.Args).Text + " " // after --, options count as operands
	switch {
	case scan.Mentions(given, "-help -dry-run") && !strings.Contains(given, "-dry-run="):
	case model.In("destroy destroy-all", command),
		command == "apply" && strings.Contains(given, "-destroy") && !strings.Contains(given, "-destroy=false"):
		c.Destroy(destroysInfrastructure, "See what would go with `terraform plan -destroy`.")
	case command == "apply" && (scan.Mentions(given, "-auto-approve non-interactive") || c.Stdin != nil) &&
		(sub == "" || sub[0] == '-'):
		c.Destroy(appliesUnseen, planFirst)
	case model.In("force-unlock taint", command), command == "state" && model.In("rm push", sub),
		command == "workspace" && sub == "delete":
		c.Destroy("changes the record of what is deployed, so that resources may be lost or replaced",
			behaviour.PersonRuns)
	case command == "state" && sub == "pull", command == "show" && c.Has("-json") && sub == "",
		command == "output" && (sub == "" && c.Has("-json") || redact.SecretName(sub)):
		c.Reveal("prints the state's sensitive values")
	}
}

func describePulumiUp(c *table.Call) {
	if c.Has("-y -f") {
		c.Destroy(appliesUnseen, "Show the person `pulumi preview` first.")
	}
}

func describeShowSecrets(c *table.Call) {
	if c.Enabled("--show-secrets") {
		c.Reveal(table.PrintsSecrets)
	}
}

func describeAnsible(c *table.Call) {
	code, ok := c.Value("-a")
	if ok &&
		(!c.Has("-m") || model.In("shell command raw", strings.TrimPrefix(c.OptionText("-m"), "ansible.builtin."))) {
		c.RunRemotely(c.Operand(0), code)
	}
}
