package cluster

import (
	"context"

	"github.com/segno-flow/segno/internal/engine"
)

var survey = method[engine.SurveyRequest, engine.Survey]{"Survey", func(ctx context.Context, e *engine.Engine, req engine.SurveyRequest) (engine.Survey, error) {
	return engine.Ask(ctx, e, engine.SurveyCall(req))
}}

func (m peerMethods) Survey(req engine.SurveyRequest, reply *Reply[engine.Survey]) error {
	return survey.serve(m, req, reply)
}

// Survey measures a pool's queue, and drains workers. It fails unless every node answers.
func (n *Node) Survey(ctx context.Context, req engine.SurveyRequest) (*engine.Survey, error) {
	parts, err := survey.askAll(ctx, n, n.view.Load().members, req)
	if err != nil {
		return nil, err
	}
	return n.JoinSurveys(ctx, req.Queue, parts...)
}
