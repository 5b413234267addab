//go:build !linux

package site

func swap(work, dir string) (string, error) { return swapByRenames(work, dir) }
