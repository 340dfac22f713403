package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"gavel/internal/batch"
)

const (
	// postgresConnections is the size of a process's pool, unless the URL sets pool_max_conns.
	postgresConnections = 16
	// postgresTimeout bounds each read and each transaction, so that a database which hangs gives an error. Too short,
	// and the largest contexts cannot be stored on a busy one.
	postgresTimeout = 10 * time.Second
)

// sessionSettings are set on each connection. A host that vanishes in mid-transaction must not keep its locks. The
// queue's table is tiny whenever it is analysed and full of dead rows a moment later, so plans keep to the indexes;
// the cost that marks a plan which cannot would otherwise have it compiled.
const sessionSettings = `SET default_transaction_isolation = 'read committed'; SET idle_in_transaction_session_timeout = '5s';
	SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off`

// postgres runs transactions side by side, with no lock that all of them take.
type postgres struct {
	pool *pgxpool.Pool
	// shared takes the transactions that read nothing, which can share a commit.
	shared chan *postgresWrite
	// unlinked has a token while this process has committed events that may not be in the chain yet.
	unlinked chan struct{}
	running  context.Context
	stop     context.CancelFunc
	loops    sync.WaitGroup
}

func openPostgres(databaseURL string) (*Ledger, error) {
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		// The parser's message can quote the password.
		return nil, errors.New("DATABASE_URL is not a PostgreSQL URL such as postgres://user:password@host/database")
	}
	if !strings.Contains(databaseURL, "pool_max_conns") {
		config.MaxConns = postgresConnections
	}
	config.MaxConnIdleTime = min(config.MaxConnIdleTime, time.Minute)
	server := config.ConnConfig
	if server.ConnectTimeout == 0 {
		server.ConnectTimeout = 5 * time.Second
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, postgresTimeout)
		defer cancel()
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}
	config.PrepareConn = refreshPlans
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	p := &postgres{pool: pool, shared: make(chan *postgresWrite), unlinked: make(chan struct{}, 1)}
	p.running, p.stop = context.WithCancel(context.Background())
	p.loops.Go(func() { batch.Run(p.running, p.shared, p.commitTogether) })
	p.loops.Go(p.linkInBackground)
	place := fmt.Sprintf("PostgreSQL at %s:%d/%s", server.Host, server.Port, server.Database)
	return &Ledger{place: place, engine: p, db: stdlib.OpenDBFromPool(pool)}, nil
}

// replanEvery is how often a connection is used between two plannings of its statements.
const replanEvery = 256

// refreshPlans has a connection plan its statements again now and then, and sooner while it is new. On a table that
// is nearly empty every index costs the same, and a plan made then may read all of a tenant's rows to find one.
func refreshPlans(ctx context.Context, conn *pgx.Conn) (usable bool, err error) {
	data := conn.PgConn().CustomData()
	uses, _ := data["uses"].(int)
	uses++
	data["uses"] = uses
	if uses%replanEvery == 0 || uses == replanEvery/4 {
		_, err = conn.Exec(ctx, "DISCARD PLANS")
	}
	return err == nil, nil // The pool replaces a connection that has failed.
}

func (p *postgres) close() error {
	p.stop()
	p.loops.Wait()
	p.pool.Close()
	return nil
}

func (p *postgres) query(ctx context.Context, query string, args ...any) (Rows, error) {
	ctx, cancel := context.WithTimeout(ctx, postgresTimeout)
	rows, err := p.pool.Query(ctx, query, args...)
	if err != nil {
		cancel()
		return nil, err
	}
	return postgresRows{rows, func() error { cancel(); return nil }}, nil
}

// postgresRows calls release when they are closed, which may be more than once.
type postgresRows struct {
	pgx.Rows
	release func() error
}

func (r postgresRows) Close() error {
	r.Rows.Close()
	return errors.Join(r.Err(), r.release())
}

// rejected reports whether PostgreSQL is working and has undone the transaction. After any other error it is not
// known whether a commit took effect.
func rejected(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.SeverityUnlocalized == "ERROR"
}
