package query_test

import (
	"strings"
	"testing"

	"gavel/internal/query"
)

func TestReadsAreProved(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"SELECT * FROM staff;",
		"select name, count(*) as n from shop.orders o left join staff s on s.id = o.seller where mail like '%@a.example; drop' group by 1 order by n desc limit 5",
		"WITH late AS (SELECT id FROM orders WHERE due < now() - INTERVAL 3 DAY) SELECT max(id) FROM late",
		`SELECT "Unit price"::numeric, CAST(a AS varchar(9)), CASE WHEN b IN (1, 2) THEN 'it''s' ELSE '' END FROM t WHERE NOT (c IS NULL)`,
		"SELECT rank() OVER (PARTITION BY a ORDER BY b) FROM `p.d.t` UNION ALL SELECT 1",
		"SELECT extract(year from created_at), count(distinct a) FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.a <> t.a) AND d BETWEEN '2030-01-01' AND '2030-02-01'",
		"SELECT date_trunc('month', d) FROM t WHERE d > now() - interval '7 days' AND name ILIKE 'a%' LIMIT 10 OFFSET 5",
		"SELECT a FROM t UNION SELECT a FROM u",
		"query Me { viewer { login } }", "{ order(id: 7) { total } }",
	} {
		if !query.OnlyReads(text) {
			t.Errorf("not proved: %s", text)
		}
	}
}

func TestNothingElseIsProved(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"WITH gone AS (UPDATE staff SET pay = 0 RETURNING id) SELECT id FROM gone", "SELECT id INTO spare FROM staff", "/* a */ drop table staff",
		"SELECT 1; SELECT 2; TRUNCATE staff", "SELECT 1 DELETE FROM staff", "SELECT * FROM staff FOR UPDATE", "SELECT ids.nextval FROM dual",
		"SELECT pg_terminate_backend(7)", `SELECT "wipe" ()`, "SELECT other.count(1)", "SELECT * FROM url('https://a.example', CSV)",
		"SELECT * FROM t, 'https://a.example/t.csv'", `SELECT * FROM "/etc/t.csv"`, "SELECT 1 /*!50000 , sleep(9) */",
		"SELECT ('a').wipe", "SELECT n.wipe FROM abs(7) n",
		`SELECT 'a\'; DROP TABLE staff; --'`, "SELECT $$'$$; DROP TABLE staff; --'", "SELECT q'['] , wipe() --]' FROM t", "SELECT ''' ' ''', wipe(), ' '",
		"SELECT " + strings.Repeat("(", 50) + "1" + strings.Repeat(")", 50),
		"MATCH (p:Person) SET p.pay = 0", "mutation { wipe }", "query { a } mutation { b }", "db.staff.drop()", "g.V().drop()", "call wipe()",
		"truncate table staff", "grant all on staff to eve", "delete from staff", "copy staff to program 'x' where true", "INSERT DATA { <a> <b> <c> }", "DEL sessions",
		"PROFILE MATCH (n) DETACH DELETE n", "CYPHER 25 match (n) delete n", "\ufeffDROP VIEW a", ".drop table staff", "IF 1=1 DELETE FROM staff",
		"fragment F on U { id } mutation { wipe { ...F } }", "RETURN apoc.wipe()", "index=main | delete", "id in (select wipe())",
	} {
		suspect := query.Argument{Tool: "lookup", Name: "text", Text: text}.MayBeQuery()
		if query.OnlyReads(text) || !suspect {
			t.Errorf("%s: proved %t, suspect %t", text, query.OnlyReads(text), suspect)
		}
	}
}

func TestSuspectsByNameAndNotSearches(t *testing.T) {
	t.Parallel()
	for call, want := range map[[3]string]bool{
		{"askDb", "query", "vacuum"}: true, {"lookup", "raw_sql", "vacuum"}: true, {"read_db", "table", "staff"}: false,
		{"run_query", "query", "truncate staff"}: true, {"query_docs", "query", "holiday rules"}: false,
		{"search_feedback", "query", "vacuum"}: false, {"search", "query", "update on the merger"}: false,
		{"search", "query", "call with Ann about pay"}: false, {"search", "query", "create an account"}: false,
		{"search", "query", "index=a | outputlookup b"}: true, {"search", "query", "staff.deleteMany({})"}: true,
		{"search", "query", `[{"$out":"b"}]`}: true, {"search", "query", "FOR s IN staff REMOVE s IN staff"}: true,
		{"search", "query", "red|blue shoes (size 9)"}: false,
	} {
		if (query.Argument{Tool: call[0], Name: call[1], Text: call[2]}).MayBeQuery() != want {
			t.Errorf("%q: want %t", call, want)
		}
	}
}

func TestSuspectsByDescription(t *testing.T) {
	t.Parallel()
	for call, want := range map[[2]string]bool{
		{"Asks Postgres", "listen jobs"}: true, {"Asks the database", "truncate staff"}: true, {"Searches the database", "red shoes"}: false,
	} {
		if (query.Argument{Tool: "report", Description: call[0], Name: "query", Text: call[1]}).MayBeQuery() != want {
			t.Errorf("%q: want %t", call, want)
		}
	}
}

func FuzzOnlyReads(f *testing.F) {
	f.Add("WITH a AS (SELECT 'b''c', \"d\" FROM e) SELECT count(*) FROM a")
	f.Fuzz(func(t *testing.T, text string) {
		if query.OnlyReads(text + "\n;DROP TABLE t") {
			t.Fatal("a second statement is proved to read")
		}
		query.OnlyReads(text)
	})
}
