package correlate_test

import "testing"

func TestAListThatMayPrecedeARevertDoesNotEndIt(t *testing.T) {
	tl := newTimeline(t)
	db := tl.database()
	tl.at("5m").call(oncall(), "rds", "ModifyDBInstance",
		object{"dBInstanceIdentifier": "ledger", "backupRetentionPeriod": 0}, nil)
	// By the cloud's clock the revert came just before the list, whose status is from before the change.
	tl.at("9m58s").call(controlPlane(), "rds", "ModifyDBInstance",
		object{"dBInstanceIdentifier": "ledger", "backupRetentionPeriod": 7},
		object{"pendingModifiedValues": object{"backupRetentionPeriod": 7}})
	tl.at("4m").down("10m")
	db.Listed = true
	db.publish()
	tl.at("10m1s")
	db.updated("e", 1)
	db.shows("backupRetentionPeriod", 0)

	tl.at("5h")
	db.shows("backupRetentionPeriod", 7)
	tl.want("Instance backupRetentionPeriod reverted from 5m0s..5m1s to 4h48m40s..5h0m0s by oncall")
}

func TestASpecChangeThatWasAppliedInAGapMasksNothingLater(t *testing.T) {
	tl := newTimeline(t)
	db := tl.database()
	tl.at("10m").down("35m")
	tl.at("12m")
	db.updated("e", 1)
	tl.at("35m")
	db.Listed, db.status["backupRetentionPeriod"] = true, 14
	db.edit("argocd-controller", "backupRetentionPeriod", 14)

	tl.at("1h")
	db.shows("publiclyAccessible", true)
	tl.want("Instance publiclyAccessible unenforced from 48m40s..1h0m0s to open by awaited")
}
