package parallel

import "context"

// Await returns the result of work that takes no context, or the context's error as soon as that ends. Work that has
// begun then runs to its end in the background.
func Await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
