// Package expr is the array-expression language in which nodes state their maths, and its reverse-mode derivative.
//
// An [Expr] is a flat vector of fixed size. It is either global, or has one such vector for each row of data; a
// global operand of a per-row operation is the same in every row. Matrices are row-major, and reshaping, slicing
// and broadcasting are all [Expr.Take] with a table of positions. An operand of size 1 stretches to fit the other.
//
// Expressions are values of one [Builder], which shares equal ones and folds constants as they are made. Nothing is
// computed until a program asks for it, so an expression that no output needs costs nothing.
//
// Operands whose sizes do not fit are a fault of the calling code, and panic with a [SizeError].
package expr
