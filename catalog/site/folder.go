package site

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// marker is the file by which a build knows a folder that it may replace.
const marker = ".assay-site"

// ours matches what a build writes at the top level.
var ours = regexp.MustCompile(`^(\.assay-site|(index|entities|downloads)\.html|search\.json|sitemap(-\d+)?\.xml|` +
	`profiles|categories|entities|data|static)$`)

// replace lets fill write a new folder beside dir, and then puts it in dir's place.
func replace(dir string, fill func(*os.Root) error) (warnings []string, err error) {
	dir, mode, err := prepare(dir)
	if err != nil {
		return nil, err
	}
	parent, prefix := filepath.Dir(dir), "."+filepath.Base(dir)+".assay-build-"
	work, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, fmt.Errorf("the new site is built beside its folder: %w", err)
	}
	root, err := os.OpenRoot(work)
	if err == nil {
		const notice = "This folder is replaced whenever the site is published.\n"
		err = cmp.Or(fill(root), root.WriteFile(marker, []byte(notice), 0o644), root.Close(), os.Chmod(work, mode))
	}
	old := work
	if err == nil {
		if old, err = swap(work, dir); err != nil {
			const hint = "if it is a mount point, publish into a folder within it"
			err = fmt.Errorf("the folder cannot be replaced (%s): %w", hint, err)
		}
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(work))
	}
	stale := []string{old}
	siblings, _ := os.ReadDir(parent) // Tidying up after a killed build can wait for the next one.
	for _, e := range siblings {
		path := filepath.Join(parent, e.Name())
		info, err := e.Info()
		abandoned := err == nil && time.Since(info.ModTime()) > 24*time.Hour
		if abandoned && path != old && strings.HasPrefix(e.Name(), prefix) {
			stale = append(stale, path)
		}
	}
	for _, path := range stale {
		if err := retire(path, dir); err != nil {
			warnings = append(warnings, fmt.Sprintf("the old site in %s was not removed: %v", path, err))
		}
	}
	return warnings, nil
}

// prepare creates dir if need be, makes sure that it may be replaced, and returns its real path.
func prepare(dir string) (string, fs.FileMode, error) {
	if dir == "" {
		return "", 0, invalid("a site needs a folder")
	}
	path, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(path, 0o755)
	}
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", 0, invalid("%s cannot be the site's folder: %w", dir, err)
	}
	info, statErr := os.Stat(path)
	entries, err := os.ReadDir(path)
	if err = cmp.Or(statErr, err); err != nil {
		return "", 0, err
	}
	if here, err := os.Stat("."); err == nil && os.SameFile(here, info) {
		return "", 0, invalid("the working directory cannot be replaced: name a folder within it")
	}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == marker }) {
		for _, e := range entries {
			if !strings.HasPrefix(e.Name(), ".") && e.Name() != "CNAME" {
				return "", 0, invalid("%s holds %q and is not an earlier site: name a new or empty folder",
					dir, e.Name())
			}
		}
	}
	return path, info.Mode(), nil
}

// swapByRenames puts work in dir's place, and returns where the old folder is.
// For an instant there is no dir.
func swapByRenames(work, dir string) (string, error) {
	old := work + "-old"
	if err := os.Rename(dir, old); err != nil {
		return "", err
	}
	if err := os.Rename(work, dir); err != nil {
		return "", errors.Join(err, os.Rename(old, dir))
	}
	return old, nil
}

// retire removes an old site, and moves what others have put there into dir.
func retire(old, dir string) error {
	entries, err := os.ReadDir(old)
	for _, e := range entries {
		from, to := filepath.Join(old, e.Name()), filepath.Join(dir, e.Name())
		if ours.MatchString(e.Name()) {
			err = cmp.Or(err, os.RemoveAll(from))
		} else if _, taken := os.Lstat(to); errors.Is(taken, fs.ErrNotExist) {
			err = cmp.Or(err, os.Rename(from, to))
		}
	}
	return cmp.Or(err, os.Remove(old))
}
