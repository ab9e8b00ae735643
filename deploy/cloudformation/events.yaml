AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  Brings CloudTrail's write events to one queue for Driftwindow. Deploy it in the home region first,
  and then with the same parameters in every other region and account to watch. Each needs a trail.

Parameters:
  Name:
    Type: String
    Default: driftwindow
    AllowedPattern: "[A-Za-z0-9_-]{1,48}"
    Description: Name of the queue, the event bus and the rules.
  HomeRegion:
    Type: String
    AllowedPattern: "[a-z]+(-[a-z]+)+-[0-9]+"
    Description: Region of the queue.
  HomeAccount:
    Type: String
    AllowedPattern: "[0-9]{12}"
    Description: Account of the queue.
  OrganizationId:
    Type: String
    Default: ""
    AllowedPattern: "(o-[a-z0-9]{10,32})?"
    Description: Organization whose other accounts may forward their events. Leave it empty for one account.

Conditions:
  Home: !And
    - !Equals [!Ref AWS::Region, !Ref HomeRegion]
    - !Equals [!Ref AWS::AccountId, !Ref HomeAccount]
  Elsewhere: !Not [!Condition Home]
  Shared: !And
    - !Condition Home
    - !Not [!Equals [!Ref OrganizationId, ""]]

Resources:
  # What a rule cannot deliver and, at home, what the collector cannot read.
  DeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Retain
    Properties:
      QueueName: !Sub ${Name}-dead-letters
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  Queue:
    Type: AWS::SQS::Queue
    Condition: Home
    DeletionPolicy: Delete
    UpdateReplacePolicy: Retain
    Properties:
      QueueName: !Ref Name
      MessageRetentionPeriod: 604800
      VisibilityTimeout: 120
      SqsManagedSseEnabled: true
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetters.Arn
        maxReceiveCount: 10

  DeadLettersPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref DeadLetters]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt DeadLetters.Arn
            Condition:
              ArnEquals:
                aws:SourceArn:
                  - !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/${Name}
                  - !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/${Name}/${Name}-forwarded

  # Whoever can send to the queue can forge evidence, so only the two rules may.
  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: Home
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition:
              ArnEquals:
                aws:SourceArn:
                  - !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/${Name}
                  - !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/${Name}/${Name}-forwarded
          - Effect: Deny
            Principal: "*"
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition:
              Bool: {aws:PrincipalIsAWSService: "false"}

  # Only AWS can put an event whose source begins with "aws.". A rule in the state
  # ENABLED gets no read-only management events.
  LocalRule:
    Type: AWS::Events::Rule
    Condition: Home
    DependsOn: [QueuePolicy, DeadLettersPolicy]
    Properties:
      Name: !Ref Name
      State: ENABLED
      EventPattern:
        source: [{prefix: aws.}]
        detail-type: [AWS API Call via CloudTrail]
      Targets:
        - Id: queue
          Arn: !GetAtt Queue.Arn
          DeadLetterConfig: {Arn: !GetAtt DeadLetters.Arn}

  # A bus of its own keeps other regions' events from the default bus's other rules.
  Bus:
    Type: AWS::Events::EventBus
    Condition: Home
    Properties:
      Name: !Ref Name

  BusPolicy:
    Type: AWS::Events::EventBusPolicy
    Condition: Shared
    Properties:
      EventBusName: !Ref Bus
      StatementId: organization
      Statement:
        Effect: Allow
        Principal: "*"
        Action: events:PutEvents
        Resource: !GetAtt Bus.Arn
        Condition:
          StringEquals: {aws:PrincipalOrgID: !Ref OrganizationId}

  ForwardedRule:
    Type: AWS::Events::Rule
    Condition: Home
    DependsOn: [QueuePolicy, DeadLettersPolicy]
    Properties:
      Name: !Sub ${Name}-forwarded
      EventBusName: !Ref Bus
      State: ENABLED
      EventPattern:
        source: [{prefix: aws.}]
        detail-type: [AWS API Call via CloudTrail]
      Targets:
        - Id: queue
          Arn: !GetAtt Queue.Arn
          DeadLetterConfig: {Arn: !GetAtt DeadLetters.Arn}

  ForwardingRole:
    Type: AWS::IAM::Role
    Condition: Elsewhere
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
      Policies:
        - PolicyName: forward
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: events:PutEvents
                Resource: !Sub arn:${AWS::Partition}:events:${HomeRegion}:${HomeAccount}:event-bus/${Name}

  ForwardingRule:
    Type: AWS::Events::Rule
    Condition: Elsewhere
    DependsOn: [DeadLettersPolicy]
    Properties:
      Name: !Ref Name
      State: ENABLED
      EventPattern:
        source: [{prefix: aws.}]
        detail-type: [AWS API Call via CloudTrail]
      Targets:
        - Id: home
          Arn: !Sub arn:${AWS::Partition}:events:${HomeRegion}:${HomeAccount}:event-bus/${Name}
          RoleArn: !GetAtt ForwardingRole.Arn
          DeadLetterConfig: {Arn: !GetAtt DeadLetters.Arn}

Outputs:
  QueueUrl:
    Condition: Home
    Description: For the collector's --sqs-queue.
    Value: !Ref Queue
  QueueArn:
    Condition: Home
    Description: For the collector's IAM policy.
    Value: !GetAtt Queue.Arn
  DeadLettersUrl:
    Description: Events that went astray. Set an alarm on its length.
    Value: !Ref DeadLetters
