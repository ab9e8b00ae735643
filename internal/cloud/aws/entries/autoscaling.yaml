objects:
  - service: autoscaling
    name: autoScalingGroup
    kinds:
      - {kind: AutoscalingGroup.autoscaling, provider: upjet, fields: [{setting: tags, from: tag}]}
