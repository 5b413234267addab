package site

import "golang.org/x/sys/unix"

// swap is like swapByRenames, but takes one step where the file system can.
func swap(work, dir string) (string, error) {
	if unix.Renameat2(unix.AT_FDCWD, work, unix.AT_FDCWD, dir, unix.RENAME_EXCHANGE) != nil {
		return swapByRenames(work, dir)
	}
	return work, nil
}
