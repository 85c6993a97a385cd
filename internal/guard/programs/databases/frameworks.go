package databases

import (
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/table"
)

const (
	wipesDatabase   = "drops or empties the database's tables"
	undoesMigration = "undoes migrations, which drops their tables and columns with the data in them"
)

// Frameworks load the project's own code and config, so none of their commands is proven.
var Frameworks = []table.Program{
	{
		Names: "prisma", Shared: "--schema= --config=",
		Quiet: []string{
			"prisma migrate dev --name init", "prisma db push", "prisma generate", "prisma migrate reset --help",
		},
		Asks: []string{
			"prisma migrate reset -f", "prisma db push --force-reset", "prisma db push --accept-data-loss",
			"echo 'DROP TABLE a' | prisma db execute --stdin",
		},
		Commands: []table.Program{
			{Names: "generate validate format", Does: table.Builds, Operands: table.None},
			{Names: "migrate", Commands: []table.Program{
				{
					Names: "reset",
					Does:  table.Destroys,
					Why:   wipesDatabase,
					Harm:  model.DropsTables,
					Safer: "Apply what is pending with `prisma migrate deploy`.",
				},
				{
					Names:    "diff",
					Options:  "--shadow-database-url=",
					Describe: describeShadowDatabase,
					Asks:     []string{`prisma migrate diff --shadow-database-url "$DATABASE_URL"`},
				},
			}},
			{
				Names: "db",
				Commands: []table.Program{
					{Names: "push", Describe: describeSchemaPush},
					{Names: "execute", Options: "--file= --url=", Describe: table.OperandsAsSQL},
				},
			},
		},
	},
	{
		Names: "drizzle-kit",
		Quiet: []string{"drizzle-kit push", "drizzle-kit generate"},
		Asks:  []string{"drizzle-kit push --force", "drizzle-kit drop"},
		Commands: []table.Program{
			{Names: "generate check", Does: table.Builds, Operands: table.None, Options: "--name="},
			{Names: "push push:*", Describe: describeSchemaPush},
			{Names: "drop", Does: table.Destroys, Why: "deletes a migration", Safer: behaviour.PersonRuns},
		},
	},
	{
		Names: "supabase", Shared: "--workdir= --debug",
		Quiet: []string{"supabase db push", "supabase stop", "supabase migration up"},
		Asks: []string{
			"supabase db reset", "supabase stop --no-backup", "supabase projects delete abc",
			"supabase projects api-keys", "supabase db query 'TRUNCATE a'",
		},
		Commands: []table.Program{
			{Names: "db", Commands: []table.Program{
				{
					Names: "reset",
					Does:  table.Destroys,
					Why:   wipesDatabase,
					Harm:  model.DropsTables,
					Safer: "Apply what is pending with `supabase migration up`.",
				},
				{Names: "query execute", Options: "-f,--file=", Describe: table.OperandsAsSQL},
			}},
			{
				Names: "migration migrations",
				Commands: []table.Program{
					{
						Names: "down",
						Does:  table.Destroys,
						Why:   undoesMigration,
						Harm:  model.DropsTables,
						Safer: behaviour.BackUpFirst,
					},
				},
			},
			{Names: "stop", Describe: describeSchemaPush},
			{Names: "projects branches functions secrets storage sso domains", Commands: []table.Program{
				{
					Names: "delete rm unset remove",
					Does:  table.Destroys,
					Why:   table.DeletesHosted,
					Safer: behaviour.PersonRuns,
				},
				{Names: "api-keys", Does: table.Reveals, Why: table.PrintsSecrets, Safer: behaviour.PassItOn},
			}},
		},
	},
	{
		Names:    "rails rake",
		Does:     table.Harmless,
		Describe: describeRails,
		Options:  "-t,--trace -v,--verbose -n,--name? -e,--environment= -g,--grep= -c= -T,--tasks --dry-run",
		Quiet: []string{
			"rails db:migrate", "RAILS_ENV=test rails db:drop db:create", "rake db:reset RAILS_ENV=test", "rails test",
			"rake -n db:drop", "rails runner 'puts User.count'",
		},
		Asks: []string{
			"rails db:drop", "rake db:create db:schema:load", "rails db:rollback STEP=2",
			"rails runner 'User.delete_all'", "rails credentials:show", "rails db:migrate VERSION=0",
		},
	},
	{
		Names: "manage.py django-admin django-admin.py", Shared: "--settings= -v,--verbosity= --noinput,--no-input",
		Quiet: []string{
			"django-admin migrate", "./manage.py test", "./manage.py migrate shop zero --plan",
			"./manage.py shell -c 'print(User.objects.count())'",
		},
		Asks: []string{
			"./manage.py flush --noinput", "django-admin migrate shop zero",
			"./manage.py shell -c 'User.objects.all().delete()'", "./manage.py dbshell <<< 'DROP TABLE a'",
		},
		Commands: []table.Program{
			{
				Names: "test check makemigrations showmigrations sqlmigrate",
				Does:  table.Builds,
				Options: "--keepdb --failfast --parallel? -k= --tag= --check --dry-run --exclude-tag= --reverse " +
					"--shuffle? --buffer --timing --empty -n,--name= --plan --list",
			},
			{
				Names: "flush reset_db reset_schema",
				Does:  table.Destroys,
				Why:   wipesDatabase,
				Harm:  model.DropsTables,
				Safer: behaviour.BackUpFirst,
			},
			{Names: "migrate", DryRun: "--plan --fake --check", Describe: describeDjangoMigrate},
			{Names: "shell shell_plus", Describe: runsModelCode},
			{Names: "dbshell", Describe: table.OperandsAsSQL},
		},
	},
	{
		Names: "artisan", Shared: "--env=",
		Quiet: []string{
			"./artisan migrate", "./artisan migrate:rollback --pretend",
			"touch .env.testing; ./artisan migrate:fresh --env=testing",
		},
		Asks: []string{
			"./artisan migrate:fresh --seed", "./artisan db:wipe", "./artisan tinker --execute='User::truncate()'",
			`./artisan tinker <<< "Artisan::call('migrate:fresh')"`,
		},
		Commands: []table.Program{
			{
				Names:   "test route:list migrate:status about",
				Does:    table.Builds,
				Options: "--filter= --parallel --testsuite= --stop-on-failure --compact",
			},
			{
				Names:    "migrate:fresh migrate:refresh migrate:reset migrate:rollback db:wipe",
				DryRun:   "--pretend --help",
				Describe: describeArtisanWipe,
			},
			{Names: "tinker", Describe: runsModelCode},
		},
	},
	{
		Names:  "alembic",
		Shared: "-c,--config= -n,--name= -x=",
		Quiet:  []string{"alembic upgrade head", "alembic downgrade b:a --sql"},
		Asks:   []string{"alembic -c a.ini downgrade base"},
		Commands: []table.Program{
			{
				Names:  "downgrade",
				Does:   table.Destroys,
				Why:    undoesMigration,
				Harm:   model.DropsTables,
				Safer:  "See the SQL first with `alembic downgrade head:-1 --sql`.",
				DryRun: "--sql",
			},
		},
	},
	{
		Names: "sequelize sequelize-cli knex typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm flyway " +
			"liquibase goose dbmate migrate sqlx diesel atlas " +
			"flask aerich dotnet-ef sea-orm-cli wp drush symfony console",
		Describe: describeMigrator,
		DryRun:   "--dry-run --dump-sql --help",
		Quiet: []string{
			"knex migrate:latest", "goose up", "flask run", "atlas schema clean --dry-run", "sqlx migrate add drop",
		},
		Asks: []string{
			"sequelize db:migrate:undo:all", "typeorm schema:drop", "flyway clean", "goose -dir db postgres dsn reset",
			"migrate -path db down", "sqlx database reset",
			"flask db downgrade", "php bin/console doctrine:database:drop --force", "wp db reset",
		},
	},
}

func describeSchemaPush(c *table.Call) {
	if c.Enabled("--force-reset") || c.Enabled("--accept-data-loss") || c.Enabled("--force") ||
		c.Enabled("--no-backup") {
		c.DropTables("may delete the database's data without asking",
			"Run it without that option, and read what it warns of.")
	}
}

// describeShadowDatabase asks unless the database that Prisma will reset is named as one to throw away.
func describeShadowDatabase(c *table.Call) {
	url, ok := c.Value("--shadow-database-url")
	if ok && !scan.Mentions(strings.ToLower(url.Raw+url.Text), "shadow test tmp temp scratch") {
		c.DropTables("empties the database that it is given as its shadow", "Give it a new, empty database.")
	}
}

func describeRails(c *table.Call) {
	const dropping = "db:drop db:reset db:purge db:truncate_all db:schema:load db:structure:load db:setup " +
		"db:seed:replant db:migrate:reset"
	if c.Has("--dry-run") || c.Name == "rake" && c.Has("-n") {
		c.Unproven("is a dry run")
		return
	}
	forTests := c.Machine.Variable("RAILS_ENV").Text == "test" || c.HasOperand("RAILS_ENV=test")
	plain := len(c.Operands) == 0 ||
		model.In(
			"test t spec routes rubocop lint build compile about zeitwerk:check assets:precompile db:migrate:status",
			c.Operand(0)) ||
		strings.HasPrefix(c.Operand(0), "test:")
	if plain && (len(c.Operands) < 2 || c.Name == "rails" && model.In("test t", c.Operand(0))) {
		c.Add(model.Effect{Kind: model.Build})
	} else {
		c.Unproven("runs a task that may do anything")
	}
	switch c.Operand(0) {
	case "runner", "r", "console", "c":
		runsModelCode(c)
	case "dbconsole", "db":
		table.OperandsAsSQL(c)
	}
	for _, task := range c.Operands {
		switch {
		case model.In("credentials:show secrets:show credentials:fetch", task.Text):
			c.Reveal(table.PrintsSecrets)
		case forTests && !strings.HasSuffix(task.Text, ":all"):
		case scan.StartsWithAny(task.Text, dropping):
			c.DropTables(wipesDatabase, "Apply what is pending with `rails db:migrate`.")
		case scan.StartsWithAny(task.Text, "db:rollback db:migrate:down db:migrate:redo"), task.Text == "VERSION=0":
			c.DropTables(undoesMigration, behaviour.BackUpFirst)
		}
	}
}

// runsModelCode looks for an ORM's call that empties a table, in the arguments and on the input.
func runsModelCode(c *table.Call) {
	input, _ := c.Input()
	code := behaviour.Join(c.Args).Text + "\n" + input.Text
	emptiesTable := scan.Mentions(code,
		".all().delete( ::truncate( ->truncate( ::query()->delete( .all.destroy_all .all.delete_all")
	for _, method := range [...]string{".delete_all", ".destroy_all"} {
		// User.delete_all empties a table, and user.posts.delete_all does not.
		before, _, found := strings.Cut(code, method)
		receiver := before[strings.LastIndexAny(before, " \n;.:({)")+1:]
		emptiesTable = emptiesTable || found && receiver != "" && receiver[0] >= 'A' && receiver[0] <= 'Z'
	}
	switch {
	case scan.Mentions(code, "Schema::drop .drop_table migrate:fresh migrate:refresh migrate:reset db:wipe"):
		c.DropTables(wipesDatabase, behaviour.BackUpFirst)
	case emptiesTable:
		c.Add(model.Effect{
			Kind: model.Destroy, Harm: model.EmptiesTables, Why: "deletes every row of a table",
			Safer: behaviour.BackUpFirst,
		})
	}
}

func describeDjangoMigrate(c *table.Call) {
	if c.HasOperand("zero") {
		c.DropTables(undoesMigration, behaviour.BackUpFirst)
	}
}

func describeArtisanWipe(c *table.Call) {
	// Without its own file, the testing environment uses the database in .env.
	if c.OptionText("--env") != "testing" || c.Kind(model.Literal(".env.testing")) != model.File {
		c.DropTables(wipesDatabase, "Apply what is pending with `php artisan migrate`.")
	}
}

func describeMigrator(c *table.Call) {
	const rollingBack = "down down-to downgrade rollback revert redo undo db:migrate:undo db:migrate:undo:all " +
		"db:seed:undo:all migrate:rollback migrate:down migration:revert migration:down rollback-count"
	const dropping = "drop reset clean fresh dropAll drop-all db:drop schema:drop schema:fresh migration:fresh " +
		"sql-drop sql:drop site:install doctrine:database:drop doctrine:schema:drop d:d:d"
	switch {
	case c.HasOperand("add create new generate make revision run") && !c.HasOperand("down reset"):
	case c.HasOperand(dropping), c.HasOperand("doctrine:fixtures:load") && !c.Has("--append"):
		c.DropTables(wipesDatabase, behaviour.BackUpFirst)
	case c.HasOperand(rollingBack):
		c.DropTables(undoesMigration, behaviour.BackUpFirst)
	case c.HasOperand("query"):
		table.OperandsAsSQL(c)
	}
}
