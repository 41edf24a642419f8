input_schema:
  type: object
  properties:
    channel:
      type: string
      description: The channel's id, or its name with a leading "#".
    text:
      type: string
  required: [channel, text]

output_schema:
  type: object
  properties:
    ts:
      type: string
      description: The id of the message.

credentials:
  - SLACK_BOT_TOKEN
