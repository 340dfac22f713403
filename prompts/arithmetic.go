package prompts

import (
	"math/big"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	celtypes "cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// Decimal returns a number as it was written: 0.1 is one tenth. It returns nil for infinity and NaN.
func Decimal(number float64) *big.Rat {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(number, 'g', -1, 64))
	return exact
}

// decimalOf returns nil for anything but a finite number.
func decimalOf(value ref.Val) *big.Rat {
	switch number := value.(type) {
	case celtypes.Int:
		return big.NewRat(int64(number), 1)
	case celtypes.Double:
		return Decimal(float64(number))
	}
	return nil
}

func doubleOf(exact *big.Rat) ref.Val {
	nearest, _ := exact.Float64()
	return celtypes.Double(nearest)
}

func sumFunction() cel.EnvOption {
	return cel.Function("sum", cel.Overload("sum_list", []*cel.Type{cel.ListType(cel.DynType)}, cel.DynType,
		cel.UnaryBinding(func(list ref.Val) ref.Val {
			total := new(big.Rat)
			for items := list.(traits.Lister).Iterator(); items.HasNext() == celtypes.True; {
				item := decimalOf(items.Next())
				if item == nil {
					return celtypes.NewErr("sum was given something that is not a number")
				}
				total.Add(total, item)
			}
			return doubleOf(total)
		})))
}

// operation is an arithmetic operator, on decimals and as CEL defines it.
type operation struct {
	exact    func(result, a, b *big.Rat) *big.Rat
	trait    int
	standard func(a, b ref.Val) ref.Val
}

var operations = map[string]operation{
	operators.Add:      {(*big.Rat).Add, traits.AdderType, func(a, b ref.Val) ref.Val { return a.(traits.Adder).Add(b) }},
	operators.Subtract: {(*big.Rat).Sub, traits.SubtractorType, func(a, b ref.Val) ref.Val { return a.(traits.Subtractor).Subtract(b) }},
	operators.Multiply: {(*big.Rat).Mul, traits.MultiplierType, func(a, b ref.Val) ref.Val { return a.(traits.Multiplier).Multiply(b) }},
	operators.Divide:   {(*big.Rat).Quo, traits.DividerType, func(a, b ref.Val) ref.Val { return a.(traits.Divider).Divide(b) }},
}

// decimalArithmetic makes + - * and / fit for money. In JSON a price is a whole number on one day and not on the next,
// and plain CEL refuses to mix the two, finds 0.1 + 0.2 greater than 0.3, and makes 90 / 100 zero.
func decimalArithmetic(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok {
		return step, nil
	}
	op, ok := operations[call.Function()]
	if !ok {
		return step, nil
	}
	return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), func(args ...ref.Val) ref.Val {
		a, b := args[0], args[1]
		if a.Type() == cel.DoubleType || b.Type() == cel.DoubleType || call.Function() == operators.Divide && leavesRemainder(a, b) {
			if x, y := decimalOf(a), decimalOf(b); x != nil && y != nil && y.Sign() != 0 {
				return doubleOf(op.exact(x, x, y))
			} else if x != nil && y != nil {
				a, b = a.ConvertToType(cel.DoubleType), b.ConvertToType(cel.DoubleType)
			}
		}
		if !a.Type().HasTrait(op.trait) {
			return celtypes.NoSuchOverloadErr()
		}
		return op.standard(a, b)
	}), nil
}

func leavesRemainder(a, b ref.Val) bool {
	x, xWhole := a.(celtypes.Int)
	y, yWhole := b.(celtypes.Int)
	return xWhole && yWhole && y != 0 && x%y != 0
}

// convertByValue has int(x) and its like go by what x turns out to be, since the type checker takes 7 / 2 for a whole number.
func convertByValue(checked *cel.Ast) {
	ast.PostOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if overloads.IsTypeConversionFunction(e.AsCall().FunctionName()) {
			checked.NativeRep().SetReference(e.ID(), ast.NewFunctionReference())
		}
	}))
}
