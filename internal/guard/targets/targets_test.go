package targets_test

import (
	"testing"

	"github.com/interlock/interlock/internal/guard/guardtest"
	"github.com/interlock/interlock/internal/guard/model"
)

const kubeconfig = `
contexts:
  - {name: prod-eu, context: {cluster: blue}}
  - {name: staging, context: {cluster: green}}
clusters:
  - {name: blue, cluster: {server: "https://192.0.2.1:6443"}}
`

func protectedHome(t *testing.T) *guardtest.Home {
	home := guardtest.New(t)
	home.Write("~/.config/interlock/config.yaml", `
protected_branches: [main, release/*]
protected_contexts: [prod*]
protected_profiles: [production, shop-live]
protected_hosts: ["*.prod.example.com"]
`)
	home.Write("~/.kube/config", "current-context: staging"+kubeconfig)
	home.Write("live.yaml", "current-context: prod-eu"+kubeconfig)
	home.Write("~/.ssh/config", "Host box\n  HostName web.prod.example.com\n")
	home.Write("~/.config/gcloud/configurations/config_live", "[core]\nproject = shop-live\n")
	return home
}

// expect wants the answer of this one validator, whatever the others say.
func expect(t *testing.T, home *guardtest.Home, want model.Verdict, commands ...string) {
	t.Helper()
	guard := home.Guard(0)
	for _, command := range commands {
		got := model.Allow
		for _, finding := range guard.Check(command).Findings {
			if finding.Validator == "protected-target" {
				got = min(got, finding.Verdict)
			}
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func TestBranches(t *testing.T) {
	home := protectedHome(t)
	home.Git("config", "alias.up", "push")
	expect(t, home, model.Deny, "git push", "git push origin", "git push -u origin HEAD", "git push origin wip:main",
		"git push origin +HEAD:refs/heads/main", "git push origin :release/1", "git push --all", "git -C src push",
		"git push origin 'refs/heads/*'", "git up", "b=main; sh -c \"git push origin $b\"", "git push origin -- main",
		"git push -o ci.skip origin main", "git subtree push --prefix docs origin main",
		"gh api -X PATCH repos/a/b/git/refs/heads/main -f sha=1", "gh repo sync me/fork -b main",
		"gh repo sync --source a/b --branch=release/1 me/fork", "gh api repos/me/fork/merge-upstream -f branch=main")
	expect(t, home, model.Ask, "gh repo sync me/fork")
	expect(t, home, model.Allow, "gh repo sync", "gh repo sync -s a/b -b main", "gh repo sync me/fork -b wip")
	expect(t, home, model.Ask, `git push origin "$BRANCH"`,
		`b=$(git branch --show-current); git checkout wip && git push origin "$b"`)
	expect(t, home, model.Deny, `git push -u origin "$(git branch --show-current)"`)
	expect(t, home, model.Allow, `git checkout wip && git push -u origin $(git rev-parse --abbrev-ref HEAD)`)
	expect(t, home, model.Allow, "git push origin wip", "git push origin main:wip", "git checkout wip && git push",
		"git push --tags", "git push -n", "git pull origin main", "git push origin maintenance", "git commit -m push",
		`git push origin "fix/$NAME"`, "git push origin HEAD:my-branch")
	home.Git("checkout", "wip")
	expect(t, home, model.Allow, "git push")
	expect(t, home, model.Deny, "git checkout main && git push", "git -c remote.origin.push=HEAD:main push")
}

func TestContexts(t *testing.T) {
	home := protectedHome(t)
	expect(t, home, model.Deny, "kubectl --context prod-eu apply -f k8s", "kubectl apply -f k8s --context=prod-us",
		"KUBECONFIG=live.yaml kubectl apply -f k8s", "export KUBECONFIG=live.yaml; helm upgrade web .",
		"kubectl --kubeconfig live.yaml rollout restart deploy/web", "kubectx prod-eu && kubectl apply -f k8s",
		"(kubectl config use-context prod-eu); kubectl apply -f k8s", "helm upgrade web . --kube-context prod-eu",
		"kubectl --cluster blue apply -f k8s", "kubectl -s https://192.0.2.1:6443 apply -f k8s",
		"aws eks update-kubeconfig --name prod-eu && kubectl apply -f k8s", "KUBECONFIG=live.yaml ./deploy.py",
		"kubectl --context prod-eu --cache-dir get apply -f k8s", "kubectl --context prod-eu exec web -- ls",
		"kubectl --context arn:aws:eks:eu-west-1:1:cluster/prod apply -f k8s",
		"export KUBECONFIG=live.yaml; kubectx staging; kubectl apply -f k8s")
	expect(t, home, model.Ask, `kubectl --context "$TO" apply -f k8s`, "kubectl $FLAGS apply -f k8s")
	expect(t, home, model.Allow, "kubectl apply -f prod.yaml", "kubectl --context prod-eu get pods",
		"kubectl --context staging delete deploy product-api", "KUBECONFIG=live.yaml kubectl diff -f k8s",
		"KUBECONFIG=live.yaml kubectl --context staging apply -f k8s", "kubectx prod-eu && kubectl logs web",
		"export KUBECONFIG=live.yaml; kubectx staging && kubectl apply -f k8s",
		"kubectl --context prod-eu apply -f k8s --dry-run=server")
}

func TestProfiles(t *testing.T) {
	home := protectedHome(t)
	expect(t, home, model.Deny, "aws --profile production s3 sync . s3://a", "AWS_PROFILE=production cdk deploy",
		"export AWS_PROFILE=production; terraform apply plan.bin", "env AWS_PROFILE=production python deploy.py",
		"aws-vault exec production -- ./deploy", "gcloud run deploy web --project=shop-live",
		"gcloud config set project shop-live && gcloud app deploy", "gcloud --configuration live app deploy",
		"az account set -s production && az webapp restart -n web", "aws --profile production s3 cp s3://a/x s3://b",
		"aws --profile production s3 mv s3://a/x .", `aws --profile production s3 cp s3://a/x "$TO"`)
	expect(t, home, model.Allow, "aws --profile production s3 cp s3://a/x .")
	expect(t, home, model.Allow, "aws --profile production ec2 describe-images", "aws --profile production s3 ls",
		"aws s3 cp a s3://production", "AWS_PROFILE=production terraform plan", "cargo build --profile production",
		"AWS_PROFILE=production aws --profile dev s3 sync . s3://a", "gcloud --project shop-live run services list")
}

func TestHosts(t *testing.T) {
	home := protectedHome(t)
	home.Git("remote", "add", "live", "deploy@git.prod.example.com:app.git")
	expect(t, home, model.Deny, "ssh -p 22 root@web.prod.example.com reboot", "ssh box uptime", "git push live wip",
		"scp app.tgz box:/srv", "rsync -a dist/ WEB.prod.example.com:/srv", "psql -h db.prod.example.com -f a.sql",
		"PGHOST=db.prod.example.com psql -f a.sql", "psql postgres://u@db.prod.example.com:5432/app",
		"curl -X POST https://api.prod.example.com./deploy", "curl -sd a api.prod.example.com",
		"DATABASE_URL=postgres://db.prod.example.com/app prisma migrate deploy", "frob --to=web.prod.example.com",
		"docker -H ssh://web.prod.example.com run app", "mysql -hdb.prod.example.com app")
	expect(t, home, model.Ask, `ssh "$HOST" reboot`)
	expect(t, home, model.Allow, "curl https://api.prod.example.com/health", "ssh web.staging.example.com uptime",
		"grep -r db.prod.example.com .", "echo db.prod.example.com > hosts.txt", "git fetch live",
		"curl -d api.prod.example.com https://example.org", "gh pr create --body 'about db.prod.example.com'",
		"ping web.prod.example.com", `curl -d a "https://example.org/$ID"`)
}
