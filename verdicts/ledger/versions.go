package ledger

import (
	"encoding/json/v2"
	"time"
)

// Everyone is the tenant of the policies that the server offers to all tenants: the served one and the built-in ones.
const Everyone = ""

// PolicyVersion is an immutable version of a policy folder.
type PolicyVersion struct {
	Tenant, Name, Version string
	Files                 map[string][]byte
	Author, Note          string
	CreatedAt             time.Time
}

// Pointer says which versions of a policy are in use. A tenant's own pointer overrides Everyone's, except that one
// with no Active version only adds a shadow.
type Pointer struct {
	Tenant, Name string
	// Previous was active before Active, and Shadow is judged beside it. Either may be empty.
	Active, Previous, Shadow string
}

// AddPolicyVersion stores a version, and reports false if the tenant has it already.
func (tx *Tx) AddPolicyVersion(v PolicyVersion) (bool, error) {
	files, err := json.Marshal(v.Files)
	if err != nil {
		return false, err
	}
	tx.lockPolicies(v.Tenant)
	added, err := tx.Exec(`INSERT INTO policy_versions (tenant, name, version, files, author, note, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		v.Tenant, v.Name, v.Version, string(files), storable(v.Author), storable(v.Note), Millis(tx.Now))
	return added == 1, err
}

// PolicyVersion returns a version that is the tenant's own or Everyone's.
func (r Reader) PolicyVersion(tenant, name, version string) (PolicyVersion, error) {
	v := PolicyVersion{Name: name, Version: version}
	err := r.Row(`SELECT tenant, files, author, note, created_at FROM policy_versions
		WHERE tenant IN ($1, '') AND name = $2 AND version = $3 ORDER BY tenant DESC LIMIT 1`, tenant, storable(name), storable(version)).
		Scan(&v.Tenant, JSON(&v.Files), &v.Author, &v.Note, Time(&v.CreatedAt))
	return v, err
}

// Pointers returns the pointers of all tenants.
func (r Reader) Pointers() ([]Pointer, error) {
	return Collect(r, func(row Scanner) (p Pointer, err error) {
		err = row.Scan(&p.Tenant, &p.Name, &p.Active, &p.Previous, &p.Shadow)
		return p, err
	}, `SELECT tenant, name, active, previous, shadow FROM policy_pointers ORDER BY tenant, name`)
}

// SetPointer stores a pointer, and reports whether that changed its active or shadow version.
func (tx *Tx) SetPointer(p Pointer) (bool, error) {
	tx.lockPolicies(p.Tenant)
	changed, err := tx.Exec(`INSERT INTO policy_pointers (tenant, name, active, previous, shadow) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (tenant, name) DO UPDATE SET active = $3, previous = $4, shadow = $5
		WHERE policy_pointers.active <> $3 OR policy_pointers.shadow <> $5`, p.Tenant, p.Name, p.Active, p.Previous, p.Shadow)
	return changed == 1, err
}
