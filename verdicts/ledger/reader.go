package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json/v2"
	"fmt"
	"time"
)

// Reader runs queries, in a transaction or outside one. It keeps each query prepared, so values go in the arguments.
type Reader struct {
	Query func(query string, args ...any) (Rows, error)
	// takeLock is set within a transaction, and the rest outside one.
	takeLock func(statement)
	ctx      context.Context
	link     func(context.Context) error
}

// Rows is the result of a query. It must be closed.
type Rows interface {
	Scanner
	Next() bool
	Err() error
	Close() error
}

// Scanner is a row of a result.
type Scanner interface {
	Scan(dest ...any) error
}

// Row runs a query for one row. Scan returns ErrNotFound if there is none.
func (r Reader) Row(query string, args ...any) Scanner {
	return scanFunc(func(dest ...any) error {
		rows, err := r.Query(query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		if !rows.Next() {
			return cmp.Or(rows.Err(), ErrNotFound)
		}
		return cmp.Or(rows.Scan(dest...), rows.Close())
	})
}

// Collect runs a query and scans each of its rows.
func Collect[T any](r Reader, scan func(Scanner) (T, error), query string, args ...any) ([]T, error) {
	rows, err := r.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// Column scans a row of one column, for Collect.
func Column[T any](row Scanner) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}

// Millis gives a time as the ledger stores it. The zero time is 0.
func Millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// Time is a destination for Scan that reads a time stored by Millis.
func Time(t *time.Time) sql.Scanner {
	return column(func(value any) error {
		millis, ok := value.(int64)
		if !ok {
			return fmt.Errorf("a time is stored as %T", value)
		}
		if *t = (time.Time{}); millis != 0 {
			*t = time.UnixMilli(millis).UTC()
		}
		return nil
	})
}

// JSON is a destination for Scan that decodes a column into what dest points to.
func JSON(dest any) sql.Scanner {
	return column(func(value any) error {
		text, ok := value.(string)
		if !ok {
			return fmt.Errorf("JSON is stored as %T", value)
		}
		return json.Unmarshal([]byte(text), dest)
	})
}

type scanFunc func(dest ...any) error

func (f scanFunc) Scan(dest ...any) error { return f(dest...) }

type column func(value any) error

func (f column) Scan(value any) error { return f(value) }
