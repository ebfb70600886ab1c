package main

import (
	"context"
	"math/rand/v2"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// A call to the slow backend takes two seconds, give or take.
const (
	shortestCall = 1600 * time.Millisecond
	longestCall  = 2400 * time.Millisecond
)

// Each pass reports the backend's request id. With many Widgets the one worker runs at the client's rate limit,
// and each Widget comes round only every few seconds.
func setUpManyObjects(_ context.Context, manager ctrl.Manager, opts options) error {
	return addSyncController(manager, opts, func(widget *Widget) {
		widget.setCondition("Ready", metav1.ConditionTrue, "Synced", "Synced in request "+string(uuid.NewUUID()))
	})
}

// Each pass waits for a slow backend, and reports the time.
func setUpSlowPass(_ context.Context, manager ctrl.Manager, opts options) error {
	return addSyncController(manager, opts, func(widget *Widget) {
		time.Sleep(shortestCall + rand.N(longestCall-shortestCall))
		widget.Status.LastUpdated = time.Now().Format(time.RFC3339)
	})
}

// addSyncController is meant to call sync once in each .spec.interval, and to store the status that it leaves.
func addSyncController(manager ctrl.Manager, opts options, sync func(*Widget)) error {
	// The bug: the status differs after each pass, and writing it queues the Widget again. The fix ignores such writes.
	var filters []predicate.Predicate
	if opts.fixed {
		filters = append(filters, predicate.GenerationChangedPredicate{})
	}
	step := func(ctx context.Context, api client.Client, widget *Widget) (ctrl.Result, error) {
		patch := client.MergeFrom(widget.DeepCopy())
		sync(widget)
		if err := api.Status().Patch(ctx, widget, patch); err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{RequeueAfter: widget.Spec.Interval.Duration}, nil
	}
	return addRequeueingController(manager, "sync", step, filters...)
}
