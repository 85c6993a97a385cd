package build

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/model"
)

// frameworks start a project with a subcommand.
const frameworks = "rails ng nest nuxi nuxt vue hugo flutter sv ember quasar laravel jekyll hanami"

// Scaffolding is the loss when a program that starts projects is told to overwrite a folder. Such programs come by the
// hundred, so they go by the shape of the command.
func Scaffolding(name string, args []model.Word) (loss []model.Effect) {
	forced := slices.ContainsFunc(args, func(arg model.Word) bool {
		return model.In("--overwrite --force -f --overwrite-if-exists --overwrite=yes --force=true", arg.Text)
	})
	if !forced {
		return nil
	}
	operands := slices.DeleteFunc(slices.Clone(args), func(arg model.Word) bool {
		return strings.HasPrefix(arg.Text, "-")
	})
	first := ""
	if len(operands) > 0 {
		first = operands[0].Text
	}
	switch {
	case model.In("npm pnpm yarn bun", name) && model.In("create init", first) && len(operands) > 1:
		operands = operands[2:]
	case model.In(frameworks, name) && model.In("new init create", first),
		model.In("degit tiged giget", name) && len(operands) > 0:
		operands = operands[1:]
	case strings.HasPrefix(name, "create-"):
	case name == "copier" && first == "copy" && len(operands) > 2:
		operands = operands[len(operands)-1:]
	case name == "cookiecutter", name == "dotnet" && first == "new" && !namesOneFile(operands):
		operands = outputFolder(args)
	default:
		return nil
	}
	// An option's value may come before the folder, so each operand counts.
	for _, folder := range behaviour.OrHere(operands) {
		loss = append(loss, model.Effect{Kind: model.Delete, Target: folder, Recursive: true})
	}
	return loss
}

// namesOneFile is true when `dotnet new` makes no project.
func namesOneFile(operands []model.Word) bool {
	return len(operands) > 1 &&
		model.In("install gitignore editorconfig globaljson tool-manifest sln", operands[1].Text)
}

// outputFolder is the value of the option that names one, if it is given.
func outputFolder(args []model.Word) []model.Word {
	at := slices.IndexFunc(args, func(arg model.Word) bool { return model.In("-o --output --output-dir", arg.Text) })
	if at < 0 || at+1 == len(args) {
		return nil
	}
	return args[at+1 : at+2]
}
