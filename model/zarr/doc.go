// Package zarr writes posterior draws as a Zarr version 2 store of plain JSON and raw arrays.
// In Python, arviz.from_zarr or xarray.open_datatree opens it, with the draws as one chain in the group "posterior".
package zarr
