package aws

import "maps"

// A Function is a Lambda function's configuration.
type Function struct {
	Timeout     int
	Environment map[string]string
}

// FunctionARN returns a function's ARN.
func FunctionARN(name string) string {
	return "arn:aws:lambda:" + Region + ":" + Account + ":function:" + name
}

// functionRequest takes the name with the API version that Lambda appends.
func functionRequest(name, function string) request {
	return request{service: "lambda", name: name, target: function, parameters: object{"functionName": function}}
}

// describe writes the settings that are not zero.
func (f Function) describe(into object) {
	if f.Timeout != 0 {
		into["timeout"] = f.Timeout
	}
	if f.Environment != nil {
		into["environment"] = object{"variables": f.Environment}
	}
}

// CreateFunction makes a function.
func (s Session) CreateFunction(name string, f Function) error {
	r := functionRequest("CreateFunction20150331", name)
	r.response = object{"functionName": name, "functionArn": FunctionARN(name)}
	f.describe(r.parameters)
	f.describe(r.response)
	f.Environment = maps.Clone(f.Environment)
	return s.cloud.functions.create(s, r, f)
}

// GetFunction reads a function.
func (s Session) GetFunction(name string) (Function, error) {
	return s.cloud.functions.get(s, functionRequest("GetFunction20150331v2", name))
}

// UpdateFunctionConfiguration changes the settings that are not zero.
func (s Session) UpdateFunctionConfiguration(name string, change Function) error {
	r := functionRequest("UpdateFunctionConfiguration20150331v2", name)
	r.response = object{"functionName": name, "functionArn": FunctionARN(name)}
	change.describe(r.parameters)
	return s.cloud.functions.change(s, r, func(f *Function) error {
		if change.Timeout != 0 {
			f.Timeout = change.Timeout
		}
		if change.Environment != nil {
			f.Environment = maps.Clone(change.Environment)
		}
		f.describe(r.response)
		return nil
	})
}

// DeleteFunction deletes a function.
func (s Session) DeleteFunction(name string) error {
	return s.cloud.functions.remove(s, functionRequest("DeleteFunction20150331", name))
}
