package membudget_test

import (
	"errors"
	"testing"
	"testing/synctest"

	"gavel/internal/membudget"
)

const size, small, large = 64 << 20, 1 << 10, 8 << 20

func TestATenantThatFillsItsShareDelaysOnlyItsOwnLargeWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := membudget.New(size)
		release, err := b.Reserve(t.Context(), "flood", 10*size)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range []struct {
			tenant string
			bytes  int
			want   error
		}{{"flood", large, membudget.ErrBusy}, {"flood", small, nil}, {"quiet", large, nil}} {
			if _, err := b.Reserve(t.Context(), c.tenant, c.bytes); !errors.Is(err, c.want) {
				t.Errorf("%+v: got %v", c, err)
			}
		}
		release()
		release()
		if _, err := b.Reserve(t.Context(), "flood", large); err != nil {
			t.Error(err)
		}
	})
}

func TestSmallReservationsAreCountedToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := membudget.New(size)
		for taken := 0; taken <= size; taken += small {
			if _, err := b.Reserve(t.Context(), "flood", small); err != nil {
				return
			}
		}
		t.Error("more than the budget was reserved")
	})
}

func TestAnAccountHoldsItsChargesAndNeverWaitsForItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := membudget.New(size)
		ctx, release := b.WithAccount(t.Context())
		for range 100 {
			if err := membudget.Charge(ctx, "a", large); err != nil {
				t.Fatal(err)
			}
		}
		other, _ := b.WithAccount(t.Context())
		refused := membudget.Charge(other, "a", large)
		release()
		if err := membudget.Charge(other, "a", large); err != nil || !errors.Is(refused, membudget.ErrBusy) {
			t.Errorf("got %v and then %v", refused, err)
		}
	})
}
