// Package mpi joins the processes of an MPI job as [table.Peers]. It is built only with the tag mpi, and needs cgo and
// a library that pkg-config knows as "mpi".
//
// A program calls Start first, does its work on the same goroutine, and ends with World.Exit:
//
//	world := mpi.Start()
//	ctx, peers := frame.Together(ctx, world)
//	data, err := table.LoadShard("plant.csv", table.Options{}, "", peers)
//	fit, err := models.Fit(ctx, "nifa", data, models.Settings{Sources: 8}, vb.Options{})
//	err = fit.Save("plant.fit")
//	world.Exit(0, nil)
package mpi
