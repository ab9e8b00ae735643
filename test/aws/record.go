package aws

import (
	"errors"
	"path"
	"time"

	"github.com/go-json-experiment/json"
)

// An Identity is an assumed role, and the tool that its holder uses.
type Identity struct {
	// Role is the role's path and name.
	Role, SessionName  string
	Address, UserAgent string
	Console            bool
}

// RoleARN returns the ARN by which --provider-principal would name the identity.
func (id Identity) RoleARN() string { return RoleARN(id.Role) }

// ARN returns the ARN of the session, which leaves out the role's path.
func (id Identity) ARN() string {
	return "arn:aws:sts::" + Account + ":assumed-role/" + path.Base(id.Role) + "/" + id.SessionName
}

// Provider is an upjet provider that has its role through IRSA.
func Provider() Identity {
	return Identity{
		Role: "crossplane", SessionName: "1772442000123456789", Address: "192.0.2.10",
		UserAgent: "APN/1.0 HashiCorp/1.0 Terraform terraform-provider-aws/dev aws-sdk-go-v2/1.41.0 " +
			"crossplane-provider-aws/v2.6.0 upbound-provider-aws/v2.6.0",
	}
}

// Console is a person in the AWS console, signed in through Identity Center.
func Console(login string) Identity {
	id := CLI(login)
	id.UserAgent, id.Console = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", true
	return id
}

// CLI is a person using the AWS CLI, signed in through Identity Center.
func CLI(login string) Identity {
	return Identity{
		Role: "aws-reserved/sso.amazonaws.com/AWSReservedSSO_PowerUser_0a1b2c3d4e5f6071", SessionName: login,
		Address: "198.51.100.7", UserAgent: "aws-cli/2.27.0 ua/2.1 os/linux lang/python#3.13.2",
	}
}

// Terraform is a pipeline that runs Terraform.
func Terraform(session string) Identity {
	return Identity{
		Role: "pipelines", SessionName: session, Address: "203.0.113.40",
		UserAgent: "APN/1.0 HashiCorp/1.0 Terraform/1.12.1 terraform-provider-aws/6.2.0 aws-sdk-go-v2/1.36.5",
	}
}

// record writes a call as CloudTrail does, except that it masks nothing: what
// is secret in a request is left for the product to redact.
func record(call Call, r request) (string, error) {
	const roleID = "AROAEXAMPLESANDBOX"
	who := call.By
	event := object{
		"eventVersion": "1.11", "eventType": "AwsApiCall", "eventCategory": "Management", "managementEvent": true,
		"eventID": call.ID, "requestID": newUUID(), "eventTime": call.Time.Format(time.RFC3339),
		"eventSource": call.Service + ".amazonaws.com", "eventName": call.Name, "readOnly": !call.Write,
		"awsRegion": call.Region, "recipientAccountId": Account,
		"sourceIPAddress": who.Address, "userAgent": who.UserAgent,
		"requestParameters": r.parameters, "responseElements": r.response,
		"userIdentity": object{
			"type": "AssumedRole", "arn": who.ARN(), "accountId": Account,
			"principalId": roleID + ":" + who.SessionName,
			"sessionContext": object{"sessionIssuer": object{
				"type": "Role", "arn": who.RoleARN(), "accountId": Account, "principalId": roleID,
				"userName": path.Base(who.Role),
			}},
		},
	}
	if who.Console {
		event["sessionCredentialFromConsole"] = "true"
	}
	if call.Service == "s3" {
		event["userAgent"] = "[" + who.UserAgent + "]"
		event["resources"] = []object{{"type": "AWS::S3::Bucket", "accountId": Account, "ARN": BucketARN(call.Target)}}
	}
	if fault, ok := errors.AsType[Fault](call.Err); ok {
		event["errorCode"], event["responseElements"] = fault, nil
	}
	text, err := json.Marshal(event, json.Deterministic(true), json.FormatNilMapAsNull(true))
	return string(text), err
}
