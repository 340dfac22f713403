package ledger

import (
	"time"

	"gavel/verdicts/policyapi"
)

// The kinds of audit event for owners' work on policies.
const (
	EventPush        = "policy.push"
	EventActivate    = "policy.activate"
	EventRollback    = "policy.rollback"
	EventShadow      = "policy.shadow"
	EventCaptureRead = "capture.read"
)

// PolicyNames returns the names of the policies that are the tenant's own or Everyone's.
func (r Reader) PolicyNames(tenant string) ([]string, error) {
	return Collect(r, Column[string], `SELECT DISTINCT name FROM policy_versions WHERE tenant IN ($1, '') ORDER BY name`, tenant)
}

// PolicyLog returns the versions of a policy that the tenant can use, newest first and without their files.
func (r Reader) PolicyLog(tenant, name string) ([]policyapi.Version, error) {
	return Collect(r, func(row Scanner) (v policyapi.Version, err error) {
		err = row.Scan(&v.Name, &v.Version, &v.Author, &v.Note, Time(&v.CreatedAt))
		return v, err
	}, `SELECT name, version, author, note, created_at FROM policy_versions p WHERE name = $2 AND (tenant = $1 OR tenant = ''
		AND NOT EXISTS (SELECT 1 FROM policy_versions WHERE tenant = $1 AND name = $2 AND version = p.version))
		ORDER BY created_at DESC, version`, tenant, storable(name))
}

// PolicyPointer returns a tenant's own pointer, which may be blank, and the version that Everyone has active.
func (r Reader) PolicyPointer(tenant, name string) (own Pointer, offered string, err error) {
	r.lockPolicies(tenant)
	pointers, err := Collect(r, func(row Scanner) (p Pointer, err error) {
		err = row.Scan(&p.Tenant, &p.Name, &p.Active, &p.Previous, &p.Shadow)
		return p, err
	}, `SELECT tenant, name, active, previous, shadow FROM policy_pointers WHERE tenant IN ($1, '') AND name = $2`, tenant, storable(name))
	own = Pointer{Tenant: tenant, Name: name}
	for _, p := range pointers {
		if p.Tenant == Everyone {
			offered = p.Active
		} else {
			own = p
		}
	}
	return own, offered, err
}

// ShadowRun compares a shadow version's newest rulings, up to limit, with the live verdicts.
func (r Reader) ShadowRun(tenant, name, version string, limit int) (*policyapi.Comparison, error) {
	// One query gives both the count and the flips, so that they agree while rulings come in.
	calls, err := Collect(r, func(row Scanner) (f policyapi.Flip, err error) {
		err = row.Scan(&f.ID, &f.Tool, Time(&f.At), JSON(&f.From), JSON(&f.To))
		return f, err
	}, `SELECT v.id, v.tool, v.admitted_at, CASE WHEN v.decision = s.decision THEN '{}' ELSE v.ruling END,
		CASE WHEN v.decision = s.decision THEN '{}' ELSE s.ruling END
		FROM (SELECT id, decision, ruling, at FROM shadows WHERE tenant = $1 AND policy = $2 AND version = $3 ORDER BY at DESC LIMIT $4) s
		JOIN verdicts v ON v.id = s.id ORDER BY s.at DESC`, tenant, name, version, limit)
	comparison := &policyapi.Comparison{}
	for _, call := range calls {
		comparison.Add(call)
	}
	return comparison, err
}

// CapturedRecords returns, in the order of their ids, up to limit verdicts under a policy whose cases are captured.
func (r Reader) CapturedRecords(tenant, name, after string, now time.Time, limit int) ([]*Record, error) {
	return Collect(r, ScanRecord, SelectRecords+`JOIN raw c ON c.owner = v.id
		WHERE c.owner > $3 AND c.kind = $4 AND c.tenant = $1 AND c.keep_until > $5 AND v.policy = $2 ORDER BY c.owner LIMIT $6`,
		tenant, storable(name), storable(after), rawSnapshot, Millis(now), limit)
}
