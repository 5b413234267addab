package admin

import (
	"fmt"
	"iter"
	"net/http"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/web"
	"github.com/assay/assay/normalize"
)

type newEntity struct {
	ID       string            `json:"id,omitempty" doc:"The default is a random id."`
	Type     normalize.Type    `json:"type,omitempty" doc:"The default is organization."`
	Name     string            `json:"name"`
	Variants []string          `json:"variants,omitempty"`
	City     string            `json:"city,omitempty"`
	Country  string            `json:"country,omitempty"`
	Domains  []string          `json:"domains,omitempty"`
	Parents  []string          `json:"parents,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
}

type merge struct {
	Into    string `json:"into" doc:"The id of the entity that stays."`
	Version string `json:"version" doc:"The version of the entity that goes, as it was read."`
}

func (s *server) entityAPI() []operation {
	return []operation{
		op("GET /api/entities", "listEntities", "The entity registry, by id", s.entities,
			"q: Words of the id, the names or the city.", "type: An entity type.", afterParam, limitParam),
		op("POST /api/entities", "addEntity", "Add an entity", s.addEntity),
		op("POST /api/import/entities", "importEntities", "Read entities from CSV, JSON Lines, JSON or a ROR dump",
			s.importEntities, "type: The type of the rows that name none."),
		op("GET /api/entities/{id}", "getEntity", "An entity, or the one that it was merged into",
			func(r *http.Request, _ none) (normalize.Entity, error) {
				return s.cat.Registry().Get(r.Context(), r.PathValue("id"))
			}),
		op("PUT /api/entities/{id}", "saveEntity", "Replace an entity; version is the one that was read", s.saveEntity),
		op("POST /api/entities/{id}/merge", "mergeEntity", "Make an entity part of another", s.mergeEntity),
		op("DELETE /api/entities/{id}", "deleteEntity", "Remove an entity", s.deleteEntity,
			"version: The version that was read. Required."),
	}
}

// searchEntities returns the first few entities of a type that words find.
func (s *server) searchEntities(r *http.Request, kind normalize.Type, words string) ([]normalize.Entity, error) {
	return web.Collect(s.cat.Registry().List(r.Context(), normalize.Filter{Type: kind, Search: words, Limit: 10}))
}

func (s *server) entities(r *http.Request, _ none) (list[normalize.Entity], error) {
	return paged(r, func(after string, limit int) iter.Seq2[normalize.Entity, error] {
		kind := normalize.Type(param(r, "type"))
		filter := normalize.Filter{Type: kind, Search: param(r, "q"), After: after, Limit: limit}
		return s.cat.Registry().List(r.Context(), filter)
	}, func(e normalize.Entity) string { return e.ID })
}

func (s *server) addEntity(r *http.Request, in newEntity) (normalize.Entity, error) {
	e, err := s.cat.Registry().Add(r.Context(), normalize.Entity{
		ID: in.ID, Type: in.Type, Name: in.Name, Variants: in.Variants, City: in.City, Country: in.Country,
		Domains: in.Domains, Parents: in.Parents, Metadata: in.Metadata,
	})
	if err != nil {
		return e, err
	}
	return e, s.log(r, "entity.add", e.ID, "")
}

func (s *server) importEntities(r *http.Request, _ upload) (normalize.ImportReport, error) {
	report, err := s.cat.Registry().Import(r.Context(), r.Body,
		&normalize.ImportOptions{Type: normalize.Type(param(r, "type"))})
	for i, p := range report.Problems {
		report.Problems[i].Message = s.messages.In(web.ScriptLanguage(r), p.Message)
	}
	// An import that fails may have committed some rows.
	if changed := report.Added + report.Updated; changed+report.Withdrawn > 0 {
		if logErr := s.log(r, "entity.import", "entities", fmt.Sprint(changed)); err == nil {
			err = logErr
		}
	}
	return report, err
}

func (s *server) saveEntity(r *http.Request, e normalize.Entity) (normalize.Entity, error) {
	if e.ID != r.PathValue("id") {
		return e, invalidf("the id in the body differs from that in the path")
	}
	e, err := s.cat.Registry().Update(r.Context(), e)
	if err != nil {
		return e, err
	}
	return e, s.log(r, "entity.save", e.ID, "")
}

// leaving returns the path's entity for the log. The registry checks the version when it commits.
func (s *server) leaving(r *http.Request, version string) (normalize.Entity, error) {
	if version == "" || version == assay.IfAny {
		return normalize.Entity{}, invalidf("version is required")
	}
	return s.cat.Registry().Get(r.Context(), r.PathValue("id"))
}

func (s *server) mergeEntity(r *http.Request, in merge) (normalize.Entity, error) {
	gone, err := s.leaving(r, in.Version)
	if err != nil {
		return normalize.Entity{}, err
	}
	e, err := s.cat.Registry().MergeIf(r.Context(), r.PathValue("id"), in.Into, in.Version)
	if err != nil {
		return e, err
	}
	return e, s.log(r, "entity.merge", e.ID, gone.Name)
}

func (s *server) deleteEntity(r *http.Request, _ none) (none, error) {
	gone, err := s.leaving(r, param(r, "version"))
	if err != nil {
		return none{}, err
	}
	if err := s.cat.Registry().DeleteIf(r.Context(), r.PathValue("id"), param(r, "version")); err != nil {
		return none{}, err
	}
	return none{}, s.log(r, "entity.delete", gone.ID, gone.Name)
}

func (s *server) entitiesPage(r *http.Request, d data) (err error) {
	d["Types"] = s.cat.Registry().Types()
	d["List"], err = s.entities(r, none{})
	return err
}

func (s *server) entityPage(r *http.Request, d data) error {
	e, err := s.cat.Registry().Get(r.Context(), param(r, "id"))
	if err != nil {
		return err
	}
	d["Title"], d["Entity"] = e.Name, e
	if words := param(r, "q"); words != "" {
		if d["Found"], err = s.searchEntities(r, e.Type, words); err != nil {
			return err
		}
	}
	d["Changes"], err = s.latestChanges(r.Context(), e.ID, 8)
	return err
}
