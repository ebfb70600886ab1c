package main

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The wait for the operand's answer. It also keeps the bug from taking a whole core from the other tests.
const probeTime = 5 * time.Millisecond

// The operator probes its operand once in each .spec.periodSeconds, and writes only when the answer changes.
func setUpRequeueAtOnce(_ context.Context, manager ctrl.Manager, opts options) error {
	step := func(ctx context.Context, api client.Client, widget *Widget) (ctrl.Result, error) {
		time.Sleep(probeTime)
		if widget.setCondition("Available", metav1.ConditionTrue, "AsExpected", "The operand answers") {
			return ctrl.Result{}, api.Status().Update(ctx, widget)
		}
		// The bug: a Duration counts nanoseconds. The fix gives the unit.
		period := time.Duration(widget.Spec.PeriodSeconds)
		if opts.fixed {
			period *= time.Second
		}
		return ctrl.Result{RequeueAfter: period}, nil
	}
	return addRequeueingController(manager, "prober", step)
}
