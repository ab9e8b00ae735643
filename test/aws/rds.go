package aws

import "strings"

// A Database is an RDS instance.
type Database struct {
	// ResourceID is given by AWS. Calls use the instance's identifier instead.
	ResourceID                             string
	Engine, Class                          string
	PubliclyAccessible, DeletionProtection bool
}

// A DatabaseChange holds the settings to change, and nothing for the others.
type DatabaseChange struct {
	Class              string
	PubliclyAccessible *bool
	DeletionProtection *bool
	MasterUserPassword string
}

// DatabaseARN returns an instance's ARN.
func DatabaseARN(identifier string) string {
	return "arn:aws:rds:" + Region + ":" + Account + ":db:" + identifier
}

func databaseRequest(name, identifier string) request {
	return request{
		service: "rds", name: name, target: identifier, parameters: object{"dBInstanceIdentifier": identifier},
	}
}

// describe writes the whole instance into a response, as RDS does.
func (d Database) describe(identifier string, response object) {
	response["dBInstanceIdentifier"], response["dBInstanceArn"], response["dbiResourceId"] = identifier,
		DatabaseARN(identifier), d.ResourceID
	response["engine"], response["dBInstanceClass"], response["pendingModifiedValues"] = d.Engine, d.Class, object{}
	response["publiclyAccessible"], response["deletionProtection"] = d.PubliclyAccessible, d.DeletionProtection
}

// CreateDatabase makes an instance, and returns its resource ID.
func (s Session) CreateDatabase(identifier string, d Database) (string, error) {
	d.ResourceID = "db-" + strings.ToUpper(randomHex(26))
	r := request{service: "rds", name: "CreateDBInstance", target: identifier, response: object{}, parameters: object{
		"dBInstanceIdentifier": identifier, "engine": d.Engine, "dBInstanceClass": d.Class,
		"publiclyAccessible": d.PubliclyAccessible, "deletionProtection": d.DeletionProtection,
	}}
	d.describe(identifier, r.response)
	return d.ResourceID, s.cloud.databases.create(s, r, d)
}

// GetDatabase reads an instance.
func (s Session) GetDatabase(identifier string) (Database, error) {
	return s.cloud.databases.get(s, databaseRequest("DescribeDBInstances", identifier))
}

// ModifyDatabase changes an instance at once.
func (s Session) ModifyDatabase(identifier string, change DatabaseChange) error {
	r := databaseRequest("ModifyDBInstance", identifier)
	r.parameters["applyImmediately"], r.response = true, object{}
	if change.MasterUserPassword != "" {
		r.parameters["masterUserPassword"] = change.MasterUserPassword
	}
	return s.cloud.databases.change(s, r, func(d *Database) error {
		if change.Class != "" {
			d.Class, r.parameters["dBInstanceClass"] = change.Class, change.Class
		}
		if to := change.PubliclyAccessible; to != nil {
			d.PubliclyAccessible, r.parameters["publiclyAccessible"] = *to, *to
		}
		if to := change.DeletionProtection; to != nil {
			d.DeletionProtection, r.parameters["deletionProtection"] = *to, *to
		}
		d.describe(identifier, r.response)
		return nil
	})
}

// DeleteDatabase deletes an instance.
func (s Session) DeleteDatabase(identifier string) error {
	return s.cloud.databases.remove(s, databaseRequest("DeleteDBInstance", identifier))
}
