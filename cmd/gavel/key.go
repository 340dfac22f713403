package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"
	"time"

	"gavel/internal/fresh"
	"gavel/verdicts/ledger"
)

func init() { verb("key", "Create, list and revoke the keys that callers present.", &keyCmd{}) }

type keyCmd struct {
	Create keyCreateCmd `cmd:"" help:"Create a key and print it. It cannot be shown again."`
	List   keyListCmd   `cmd:"" help:"List the keys, without their secrets."`
	Revoke keyRevokeCmd `cmd:"" help:"Revoke a key. Once this returns, every server refuses it."`
}

type keyCreateCmd struct {
	Role   string      `help:"One of pipeline, analyst and owner." required:"" enum:"pipeline,analyst,owner"`
	Name   string      `help:"Who or what holds the key."`
	Tenant string      `help:"The tenant whose proposals, cases and policies it can reach." default:"default"`
	Scope  []string    `help:"A scope that its proposals' actors may hold, or * for any that they name."`
	Policy []string    `help:"A policy that it may use: NAME, NAME@VERSION, NAME@* or *. The first is its default. With none it uses the served policy." placeholder:"NAME"`
	Ledger ledgerFlags `embed:""`
}

func (c *keyCreateCmd) Run(ctx context.Context) error {
	for _, policy := range c.Policy {
		if policy == "" || strings.ContainsAny(policy, `/\`) {
			return fmt.Errorf("--policy takes a policy's name, as in its policy.yaml, and not %q", policy)
		}
	}
	l, err := c.Ledger.open(ctx)
	if err != nil {
		return err
	}
	defer l.Close()
	_, secret, err := l.CreateKey(ctx, ledger.Key{Role: ledger.Role(c.Role), Name: c.Name, Tenant: c.Tenant, Scopes: c.Scope, Policies: c.Policy})
	if err != nil {
		return err
	}
	_, err = fmt.Println(secret)
	return err
}

type keyListCmd struct {
	JSON   bool        `help:"Print JSON Lines."`
	Ledger ledgerFlags `embed:""`
}

func (c *keyListCmd) Run(ctx context.Context) error {
	l, err := c.Ledger.openExisting(ctx)
	if err != nil {
		return err
	}
	defer l.Close()
	keys, err := l.Read(ctx).Keys()
	if err != nil {
		return err
	}
	if !c.JSON {
		return printKeys(keys)
	}
	for _, key := range keys {
		line, err := json.Marshal(key)
		if err != nil {
			return err
		}
		fmt.Printf("%s\n", line)
	}
	return nil
}

func printKeys(keys []ledger.Key) error {
	table := newTable("ID", "NAME", "ROLE", "TENANT", "SCOPES", "POLICIES", "CREATED", "STATE")
	for _, key := range keys {
		state := "active"
		if !key.RevokedAt.IsZero() {
			state = "revoked"
		}
		table.row(key.ID, key.Name, string(key.Role), key.Tenant, strings.Join(key.Scopes, ","), strings.Join(key.Policies, ","),
			key.CreatedAt.Format(time.DateOnly), state)
	}
	return table.Flush()
}

type keyRevokeCmd struct {
	ID     string      `arg:"" help:"The key's id, as \"gavel key list\" shows it, or a leaked key itself."`
	Ledger ledgerFlags `embed:""`
}

func (c *keyRevokeCmd) Run(ctx context.Context) error {
	l, err := c.Ledger.openExisting(ctx)
	if err != nil {
		return err
	}
	defer l.Close()
	id := c.ID
	if key, err := l.Read(ctx).KeyByHash(ledger.Hash(id)); err == nil {
		id = key.ID
	}
	if err = l.RevokeKey(ctx, id); errors.Is(err, ledger.ErrNotFound) {
		return errors.New(`there is no such key; "gavel key list" shows their ids`)
	}
	if err != nil {
		return err
	}
	time.Sleep(fresh.Staleness) // By then no server has the key cached.
	fmt.Println("Revoked", id)
	return nil
}
