# yaml-language-server: $schema=../docs/team.schema.json
# teamgraph run "每年的培训经费是多少？" --team examples/helpdesk.zh.yaml
network: 服务台
members:
  - agent: 前台
    description: 接待员工，把问题转给合适的同事。
  - agent: 培训专员
    description: 根据员工手册回答培训方面的问题。
    tools:
      - documents: handbook/training.zh.md
  - agent: 翻译
    description: 把中文译成英文，或把英文译成中文。
routes:
  培训专员: [前台]
  翻译: [前台]
