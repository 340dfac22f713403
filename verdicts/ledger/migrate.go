package ledger

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"strings"
	"time"
	"uuid"

	"github.com/cenkalti/backoff/v5"
	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

var errNewerSchema = errors.New("a newer Gavel has changed its schema: upgrade this one")

// migrate applies the migrations that the ledger lacks. Of processes that start together one wins each migration,
// which is a transaction, and the others find it done when they try again.
func (l *Ledger) migrate(ctx context.Context) error {
	migrations, err := l.migrations()
	if err != nil {
		return err
	}
	dialect := goose.DialectSQLite3
	if l.Postgres() {
		dialect = goose.DialectPostgres
	}
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval = 50 * time.Millisecond
	_, err = backoff.Retry(ctx, func() (any, error) {
		provider, err := goose.NewProvider(dialect, l.db, nil, goose.WithGoMigrations(migrations...))
		if err != nil {
			return nil, backoff.Permanent(err)
		}
		if _, err := provider.Up(ctx); err != nil {
			return nil, err
		}
		current, latest, err := provider.GetVersions(ctx)
		if current > latest {
			return nil, backoff.Permanent(errNewerSchema)
		}
		return nil, err
	}, backoff.WithBackOff(pause), backoff.WithMaxTries(8))
	return err
}

func (l *Ledger) migrations() ([]*goose.Migration, error) {
	entries, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return nil, err
	}
	var migrations []*goose.Migration
	for _, entry := range entries {
		version, err := goose.NumericComponent(entry.Name())
		if err != nil {
			return nil, fmt.Errorf("migration %s: %w", entry.Name(), err)
		}
		data, err := migrationFiles.ReadFile("migrations/" + entry.Name())
		if err != nil {
			return nil, err
		}
		script := string(data)
		if l.Postgres() {
			script = strings.ReplaceAll(script, "\n-- postgres: ", "\n")
		} else {
			script = strings.ReplaceAll(script, "\n-- sqlite: ", "\n")
			// SQLite's integers have 64 bits by any name, but only this name makes a primary key the row id.
			script = strings.ReplaceAll(script, "BIGINT", "INTEGER")
		}
		migrations = append(migrations, goose.NewGoMigration(version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, script)
			return err
		}}, nil))
	}
	return migrations, nil
}

// identify reads the ledger's id, giving it one on first use.
func (l *Ledger) identify(ctx context.Context) error {
	const query = `SELECT id FROM ledger`
	if err := l.Read(ctx).Row(query).Scan(&l.id); !errors.Is(err, ErrNotFound) {
		return err
	}
	return l.Write(ctx, func(tx *Tx) error {
		tx.Lock("identity")
		_, err := tx.Exec(`INSERT INTO ledger SELECT $1, 0, '' WHERE NOT EXISTS (SELECT 1 FROM ledger)`, uuid.New().String())
		if err != nil {
			return err
		}
		return tx.Row(query).Scan(&l.id)
	})
}
