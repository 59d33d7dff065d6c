<!-- dpbd: concepts -->
      {% for name in concepts %}
      <Label {{ name | literal }} background="{{ loop.cycle('#3aa76d', '#4c8bf5', '#d9599c', '#8e6fe0', '#1fb5b5', '#e8793a') }}"/>
      {% endfor %}
      <!-- dpbd: end of concepts -->
