// Package fuzz holds the native fuzz targets for our implementations, and their corpus.
// Run them all with "make fuzz".
package fuzz
