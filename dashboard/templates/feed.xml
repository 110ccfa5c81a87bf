<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ base }}/feed.atom{{ query }}</id>
  <title>mirfuzz findings{% if let Some(target) = target %} for {{ target }}{% endif %}</title>
  <updated>{{ updated.timestamp() }}</updated>
  <author><name>mirfuzz</name></author>
  <link rel="self" href="{{ base }}/feed.atom{{ query }}"/>
  <link href="{{ base }}/"/>
  {%- for entry in entries %}
  <entry>
    <id>urn:mirfuzz:{{ entry.finding.id }}:{{ entry.id }}</id>
    <title type="text">{{ entry.finding.pass }}: {{ entry.finding.title }}</title>
    <updated>{{ entry.event.at.timestamp() }}</updated>
    <link href="{{ base }}/findings/{{ entry.finding.id }}{{ choice }}"/>
    <category term="{{ entry.finding.oracle }}"/>
    <summary type="text">{{ entry.event.text }}</summary>
  </entry>
  {%- endfor %}
</feed>
