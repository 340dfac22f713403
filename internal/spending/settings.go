package spending

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gavel/verdicts"
)

// Settings are what the judge may cost, and what it does.
type Settings struct {
	// budgets holds tokens a day by tenant, and under "" for every other tenant.
	budgets map[string]float64
	// prices holds the price of a million tokens by their kind.
	prices map[string]float64
}

// The environment variables that hold the settings.
const (
	BudgetVariable = "GAVEL_JUDGE_DAILY_TOKENS"
	PricesVariable = "GAVEL_JUDGE_PRICES"
)

// FromEnv reads the settings.
func FromEnv(getenv func(string) string) (s Settings, err error) {
	if s.budgets, err = parseNumbers(getenv(BudgetVariable)); err != nil {
		return s, fmt.Errorf("%s: %w: write it like 2000000, or 2000000,acme=5000000", BudgetVariable, err)
	}
	s.prices, err = parseNumbers(strings.ToLower(getenv(PricesVariable)))
	for kind := range s.prices {
		if !slices.Contains([]string{"input", "cached", "output"}, kind) {
			err = fmt.Errorf("%q is no kind of token", kind)
		}
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w: write the prices of a million tokens like input=2,cached=0.5,output=8", PricesVariable, err)
	}
	return s, nil
}

// parseNumbers reads a list such as "5,a=7", with "" as the name of a number that has none.
func parseNumbers(list string) (map[string]float64, error) {
	numbers := map[string]float64{}
	for item := range strings.SplitSeq(list, ",") {
		name, text, named := strings.Cut(item, "=")
		if !named {
			name, text = "", item
		}
		if name, text = strings.TrimSpace(name), strings.TrimSpace(text); !named && text == "" {
			continue
		}
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || number < 0 || math.IsNaN(number) || number > 1e15 {
			return nil, fmt.Errorf("%q is not a number from 0 to 1e15", text)
		}
		if _, repeated := numbers[name]; repeated {
			return nil, fmt.Errorf("%q gives a second number for the same thing", strings.TrimSpace(item))
		}
		numbers[name] = number
	}
	return numbers, nil
}

// Budget returns the tokens that a tenant may use in a day, if there is a bound.
func (s Settings) Budget(tenant string) (tokens int64, bounded bool) {
	budget, bounded := s.budgets[tenant]
	if !bounded {
		budget, bounded = s.budgets[""]
	}
	return int64(budget), bounded
}

// Priced reports whether Cost means anything.
func (s Settings) Priced() bool { return len(s.prices) > 0 }

// Cost prices tokens. Cached ones are among the input, and cost as much as the rest unless they have their own price.
func (s Settings) Cost(used verdicts.Session) float64 {
	cachedPrice, ok := s.prices["cached"]
	if !ok {
		cachedPrice = s.prices["input"]
	}
	cached := max(min(used.CachedTokens, used.InputTokens), 0)
	return (float64(max(used.InputTokens-cached, 0))*s.prices["input"] + float64(cached)*cachedPrice + float64(max(used.OutputTokens, 0))*s.prices["output"]) / 1e6
}
